// Decoding with CUDA kernels, which every card can do. nvJPEG first walks the Huffman codes on the
// host, which takes most of the time, so pictures are decoded on many workers at once.

#include "cuda/object_pool.h"
#include "cuda/runtime.h"
#include "modules/image/nvjpeg/decoding.h"

namespace framelane::nvjpeg {
namespace {

/// The state, pinned staging and device memory of one picture in flight. The host fills the next
/// picture's staging while the device still reads this one's.
class Lane {
 public:
  Lane() {
    Library& library = Library::get();
    constexpr std::string_view kAction = "create a decoder";
    check(nvjpegDecoderCreate(handle_, NVJPEG_BACKEND_GPU_HYBRID, decoder_.out()), kAction);
    check(nvjpegBufferPinnedCreateV2(handle_, &library.pinned_allocator, pinned_.out()), kAction);
    check(nvjpegBufferDeviceCreateV2(handle_, &library.device_allocator, scratch_.out()), kAction);
    check(nvjpegDecoderStateCreate(handle_, decoder_.get(), state_.out()), kAction);
    check(nvjpegStateAttachPinnedBuffer(state_.get(), pinned_.get()), kAction);
    check(nvjpegStateAttachDeviceBuffer(state_.get(), scratch_.get()), kAction);
    check(nvjpegJpegStreamCreate(handle_, parsed_.out()), kAction);
    check(nvjpegDecodeParamsCreate(handle_, parameters_.out()), kAction);
  }

  /// Throws Error if nvJPEG cannot decode the file.
  void decode(Decoding& decoding, StepContext& context) {
    constexpr std::string_view kAction = "decode";
    const std::span<const uint8_t> file = decoding.file->payload.bytes();
    check(nvjpegJpegStreamParse(handle_, file.data(), file.size(), 0, 0, parsed_.get()), kAction);
    check(nvjpegDecodeParamsSetOutputFormat(parameters_.get(), decoding.output_format()), kAction);
    int unsupported = -1;
    check(
        nvjpegDecoderJpegSupported(decoder_.get(), parsed_.get(), parameters_.get(), &unsupported),
        kAction);
    if (unsupported != 0) check(NVJPEG_STATUS_JPEG_NOT_SUPPORTED, kAction);
    check(nvjpegDecodeJpegHost(handle_, decoder_.get(), state_.get(), parameters_.get(),
                               parsed_.get()),
          kAction);

    nvjpegImage_t picture = decoding.allocate(context);
    cudaStream_t stream = cuda::native(context.stream());
    context.count(Counter::LibraryCalls, 1);
    check(nvjpegDecodeJpegTransferToDevice(handle_, decoder_.get(), state_.get(), parsed_.get(),
                                           stream),
          kAction);
    check(nvjpegDecodeJpegDevice(handle_, decoder_.get(), state_.get(), &picture, stream), kAction);
  }

 private:
  nvjpegHandle_t handle_ = Library::get().handle;
  Owned<nvjpegJpegDecoder_t, nvjpegDecoderDestroy> decoder_;
  Owned<nvjpegBufferPinned_t, nvjpegBufferPinnedDestroy> pinned_;
  Owned<nvjpegBufferDevice_t, nvjpegBufferDeviceDestroy> scratch_;
  DecoderState state_;
  ParsedJpeg parsed_;
  Owned<nvjpegDecodeParams_t, nvjpegDecodeParamsDestroy> parameters_;
};

/// Decodes and sends `frame`, if nvJPEG can.
bool try_to_decode(const Frame& frame, const DecodeRules& rules, StepContext& context) {
  std::optional<Decoding> decoding = rules.accept(frame);
  if (!decoding) return false;
  try {
    const std::shared_ptr<Lane> lane = cuda::process_pool<Lane>().borrow();
    context.retain(lane);
    lane->decode(*decoding, context);
  } catch (const FatalError&) {
    throw;
  } catch (const Error&) {
    return false;
  }
  context.count_named("decoded_by_kernels", 1);
  rules.send(*std::move(decoding), context);
  return true;
}

class SharingDecoder final : public Step {
 public:
  SharingDecoder(std::shared_ptr<const DecodeRules> rules, Round round, int threads)
      : rules_(std::move(rules)), round_(round), threads_(threads) {}

  StepTraits traits() const override {
    return {.max_batch = round_.size(), .max_concurrency = threads_ - kThreadsForOtherSteps};
  }

  void process(Frame frame, StepContext& context) override {
    if (round_.gives_to_engines(frame->info) || !try_to_decode(frame, *rules_, context)) {
      context.emit(std::move(frame));
    }
  }

 private:
  const std::shared_ptr<const DecodeRules> rules_;
  const Round round_;
  const int threads_;
};

class LastDecoder final : public Step {
 public:
  LastDecoder(std::shared_ptr<const DecodeRules> rules, int batch, int threads)
      : rules_(std::move(rules)), batch_(batch), threads_(threads) {}

  /// Two pictures for each worker: one on the host, and one on the device.
  StepTraits traits() const override {
    return {.max_batch = batch_, .max_concurrency = 2 * threads_};
  }

  void process(Frame frame, StepContext& context) override {
    if (frame->payload.kind() == FrameKind::Image) return context.emit(std::move(frame));
    if (!try_to_decode(frame, *rules_, context)) context.refuse(std::move(frame));
  }

 private:
  const std::shared_ptr<const DecodeRules> rules_;
  const int batch_;
  const int threads_;
};

}  // namespace

std::unique_ptr<Step> make_sharing_kernel_decoder(std::shared_ptr<const DecodeRules> rules,
                                                  Round round, int threads) {
  return std::make_unique<SharingDecoder>(std::move(rules), round, threads);
}

std::unique_ptr<Step> make_last_kernel_decoder(std::shared_ptr<const DecodeRules> rules,
                                               Round round, int threads) {
  return std::make_unique<LastDecoder>(std::move(rules), round.size(), threads);
}

}  // namespace framelane::nvjpeg
