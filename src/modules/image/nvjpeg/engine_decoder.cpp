// Batched decoding on the hardware JPEG engines.

#include <algorithm>
#include <vector>

#include "cuda/object_pool.h"
#include "cuda/runtime.h"
#include "modules/image/nvjpeg/decoding.h"

namespace framelane::nvjpeg {
namespace {

/// Two batches in flight, each with two files for each engine, keep the engines busy.
constexpr int kFilesPerEngine = 2;
constexpr int kBatchesInFlight = 2;
/// Parsing takes time in proportion to what it is given, and needs only the start of the scan.
constexpr size_t kScanBytesParsed = 16;

/// The state of one batch in flight. Making one takes over 100 ms, so they outlive a run.
class EngineBatch {
 public:
  EngineBatch() {
    check(nvjpegJpegStateCreate(handle_, state_.out()), "create a decoder");
    check(nvjpegJpegStreamCreate(handle_, parsed_.out()), "create a parser");
    const int size = kFilesPerEngine * Library::get().engine_count;
    check(nvjpegDecodeBatchedInitialize(handle_, state_.get(), size, 1, NVJPEG_OUTPUT_RGBI),
          "prepare a batch");
    // Batches of one fail without this. Larger pictures still work.
    check(nvjpegDecodeBatchedPreAllocate(handle_, state_.get(), size, 1920, 1080, NVJPEG_CSS_420,
                                         NVJPEG_OUTPUT_RGBI),
          "prepare a batch");
  }

  bool supports(const Decoding& decoding) {
    const std::span<const uint8_t> file = decoding.file->payload.bytes();
    const size_t size = std::min(file.size(), decoding.header.scan_offset + kScanBytesParsed);
    int unsupported = -1;
    return nvjpegJpegStreamParseHeader(handle_, file.data(), size, parsed_.get()) ==
               NVJPEG_STATUS_SUCCESS &&
           nvjpegDecodeBatchedSupported(handle_, parsed_.get(), &unsupported) ==
               NVJPEG_STATUS_SUCCESS &&
           unsupported == 0;
  }

  /// Queues files of one output format. Throws Error.
  void decode(std::span<Decoding* const> batch, StepContext& context) {
    std::vector<const uint8_t*> files;
    std::vector<size_t> sizes;
    std::vector<nvjpegImage_t> pictures;
    for (Decoding* decoding : batch) {
      files.push_back(decoding->file->payload.bytes().data());
      sizes.push_back(decoding->file->payload.bytes().size());
      pictures.push_back(decoding->allocate(context));
    }
    check(nvjpegDecodeBatchedInitialize(handle_, state_.get(), static_cast<int>(batch.size()), 1,
                                        batch.front()->output_format()),
          "prepare a batch");
    context.count(Counter::LibraryCalls, 1);
    check(nvjpegDecodeBatched(handle_, state_.get(), files.data(), sizes.data(), pictures.data(),
                              cuda::native(context.stream())),
          "decode a batch");
  }

 private:
  nvjpegHandle_t handle_ = Library::get().handle;
  DecoderState state_;
  ParsedJpeg parsed_;
};

class EngineDecoder final : public Step {
 public:
  EngineDecoder(std::shared_ptr<const DecodeRules> rules, Round round)
      : rules_(std::move(rules)), round_(round) {}

  StepTraits traits() const override {
    return {.max_batch = kFilesPerEngine * round_.size(), .max_concurrency = kBatchesInFlight};
  }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    std::vector<std::optional<Decoding>> decodings(frames.size());
    for (size_t i = 0; i < frames.size(); ++i) {
      if (round_.gives_to_engines(frames[i]->info)) decodings[i] = rules_->accept(frames[i]);
    }
    decode_all(decodings, false, context);
    decode_all(decodings, true, context);
    for (size_t i = 0; i < frames.size(); ++i) {
      if (decodings[i]) {
        rules_->send(*std::move(decodings[i]), context);
      } else {
        context.emit(std::move(frames[i]));
      }
    }
  }

 private:
  /// Decodes the grey or the colour files, and empties the entries of those that it could not.
  static void decode_all(std::span<std::optional<Decoding>> decodings, bool gray,
                         StepContext& context) {
    const auto is_ours = [&](const std::optional<Decoding>& decoding) {
      return decoding && decoding->is_gray() == gray;
    };
    if (std::ranges::none_of(decodings, is_ours)) return;
    try {
      const std::shared_ptr<EngineBatch> engine = cuda::process_pool<EngineBatch>().borrow();
      context.retain(engine);
      std::vector<Decoding*> batch;
      for (std::optional<Decoding>& decoding : decodings) {
        if (is_ours(decoding) && !engine->supports(*decoding)) decoding.reset();
        if (is_ours(decoding)) batch.push_back(&*decoding);
      }
      if (!batch.empty()) engine->decode(batch, context);
      context.count_named("decoded_on_engines", batch.size());
    } catch (const FatalError&) {
      throw;
    } catch (const Error&) {
      context.count_named("failed_engine_batches", 1);
      for (std::optional<Decoding>& decoding : decodings) {
        if (is_ours(decoding)) decoding.reset();
      }
    }
  }

  const std::shared_ptr<const DecodeRules> rules_;
  const Round round_;
};

}  // namespace

std::unique_ptr<Step> make_engine_decoder(std::shared_ptr<const DecodeRules> rules, Round round) {
  return std::make_unique<EngineDecoder>(std::move(rules), round);
}

}  // namespace framelane::nvjpeg
