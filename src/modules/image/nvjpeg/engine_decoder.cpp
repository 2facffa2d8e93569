// Batched decoding on the hardware JPEG engines.

#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "cuda/object_pool.h"
#include "cuda/runtime.h"
#include "modules/image/nvjpeg/decoding.h"

namespace framelane::nvjpeg {
namespace {

using Subsampling = nvjpegChromaSubsampling_t;

/// Two batches in flight, each with two files for each engine, keep the engines busy.
constexpr int kFilesPerEngine = 2;
constexpr int kBatchesInFlight = 2;
/// Parsing takes time in proportion to what it is given, and needs only the start of the scan.
constexpr size_t kScanBytesParsed = 16;
constexpr int kSmallestPreparedSide = 1920;
constexpr int kLargestPreparedSide = 4096;

class Parser {
 public:
  Parser() { check(nvjpegJpegStreamCreate(handle_, parsed_.out()), "create a parser"); }

  /// Nothing if the engines do not take the file.
  std::optional<Subsampling> subsampling_of(const Decoding& decoding) {
    const std::span<const uint8_t> file = decoding.file->payload.bytes();
    const size_t size = std::min(file.size(), decoding.header.scan_offset + kScanBytesParsed);
    const auto succeeds = [](nvjpegStatus_t status) { return status == NVJPEG_STATUS_SUCCESS; };
    int unsupported = -1;
    Subsampling subsampling = NVJPEG_CSS_UNKNOWN;
    const bool known =
        succeeds(nvjpegJpegStreamParseHeader(handle_, file.data(), size, parsed_.get())) &&
        succeeds(nvjpegDecodeBatchedSupported(handle_, parsed_.get(), &unsupported)) &&
        succeeds(nvjpegJpegStreamGetChromaSubsampling(parsed_.get(), &subsampling));
    return known && unsupported == 0 ? std::optional(subsampling) : std::nullopt;
  }

 private:
  nvjpegHandle_t handle_ = Library::get().handle;
  ParsedJpeg parsed_;
};

/// The state of one batch in flight. Making one takes over 100 ms, so they outlive a run. Each
/// keeps to one subsampling, since a change costs 2 ms for every file of the batch.
class EngineBatch {
 public:
  static std::shared_ptr<EngineBatch> borrow(Subsampling subsampling, const Decoding& first) {
    static std::mutex mutex;
    static auto& pools = *new std::map<Subsampling, cuda::ObjectPool<EngineBatch>>;
    std::unique_lock lock(mutex);
    cuda::ObjectPool<EngineBatch>& pool = pools[subsampling];
    lock.unlock();
    return pool.borrow(subsampling, first);
  }

  EngineBatch(Subsampling subsampling, const Decoding& first) : format_(first.output_format()) {
    check(nvjpegJpegStateCreate(handle_, state_.out()), "create a decoder");
    const int size = kFilesPerEngine * Library::get().engine_count;
    check(nvjpegDecodeBatchedInitialize(handle_, state_.get(), size, 1, format_),
          "prepare a batch");
    // Batches of one fail without this. A square suits both ways of holding a camera, and nvJPEG
    // grows it for larger pictures.
    const int side = std::clamp(std::max(first.header.width, first.header.height),
                                kSmallestPreparedSide, kLargestPreparedSide);
    check(nvjpegDecodeBatchedPreAllocate(handle_, state_.get(), size, side, side, subsampling,
                                         format_),
          "prepare a batch");
  }

  /// Throws Error.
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
                                        format_),
          "prepare a batch");
    context.count(Counter::LibraryCalls, 1);
    check(nvjpegDecodeBatched(handle_, state_.get(), files.data(), sizes.data(), pictures.data(),
                              cuda::native(context.stream())),
          "decode a batch");
  }

 private:
  nvjpegHandle_t handle_ = Library::get().handle;
  nvjpegOutputFormat_t format_;
  DecoderState state_;
};

/// Queues files of one subsampling. If that fails, they are left with no pixels.
void decode_batch(Subsampling subsampling, std::span<Decoding* const> batch, StepContext& context) {
  try {
    const std::shared_ptr<EngineBatch> engine = EngineBatch::borrow(subsampling, *batch.front());
    context.retain(engine);
    engine->decode(batch, context);
    context.count_named("decoded_on_engines", batch.size());
  } catch (const FatalError&) {
    throw;
  } catch (const Error&) {
    context.count_named("failed_engine_batches", 1);
    for (Decoding* decoding : batch) decoding->pixels = {};
  }
}

class EngineDecoder final : public Step {
 public:
  EngineDecoder(std::shared_ptr<const DecodeRules> rules, Round round)
      : rules_(std::move(rules)), round_(round) {}

  StepTraits traits() const override {
    return {.max_batch = kFilesPerEngine * round_.size(), .max_concurrency = kBatchesInFlight};
  }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    const std::shared_ptr<Parser> parser = cuda::process_pool<Parser>().borrow();
    std::vector<std::optional<Decoding>> decodings(frames.size());
    std::map<Subsampling, std::vector<Decoding*>> batches;
    for (size_t i = 0; i < frames.size(); ++i) {
      if (round_.gives_to_engines(frames[i]->info)) decodings[i] = rules_->accept(frames[i]);
      if (!decodings[i]) continue;
      if (const auto subsampling = parser->subsampling_of(*decodings[i])) {
        batches[*subsampling].push_back(&*decodings[i]);
      }
    }
    for (const auto& [subsampling, batch] : batches) decode_batch(subsampling, batch, context);
    for (size_t i = 0; i < frames.size(); ++i) {
      if (decodings[i] && decodings[i]->pixels.buffer) {
        rules_->send(*std::move(decodings[i]), context);
      } else {
        context.emit(std::move(frames[i]));
      }
    }
  }

 private:
  const std::shared_ptr<const DecodeRules> rules_;
  const Round round_;
};

}  // namespace

std::unique_ptr<Step> make_engine_decoder(std::shared_ptr<const DecodeRules> rules, Round round) {
  return std::make_unique<EngineDecoder>(std::move(rules), round);
}

}  // namespace framelane::nvjpeg
