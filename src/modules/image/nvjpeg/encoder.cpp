// JPEG encoding on the GPU. Only the compressed bytes come back.

#include <algorithm>

#include "cuda/object_pool.h"
#include "cuda/runtime.h"
#include "framelane/module.h"
#include "modules/image/codecs/jpeg_markers.h"
#include "modules/image/codecs/policy.h"
#include "modules/image/nvjpeg/library.h"

namespace framelane::nvjpeg {
namespace {

constexpr int kPicturesInFlight = 6;
/// The longest side that libjpeg reads.
constexpr int kLongestSide = 65500;

struct Settings {
  int quality = 0;
  nvjpegChromaSubsampling_t subsampling = NVJPEG_CSS_420;

  bool operator==(const Settings&) const = default;
};

/// The state of one picture in flight, which holds its bitstream until that is fetched.
class Lane {
 public:
  explicit Lane(cudaStream_t stream) {
    check(nvjpegEncoderStateCreate(handle_, state_.out(), stream), "create an encoder");
    check(nvjpegEncoderParamsCreate(handle_, parameters_.out(), stream), "create an encoder");
  }

  void encode(const ImageView& image, Settings settings, cudaStream_t stream) {
    const bool gray = image.format.pixels == PixelFormat::Gray;
    if (gray) settings.subsampling = NVJPEG_CSS_GRAY;
    apply(settings, stream);
    const nvjpegImage_t source{{image.planes[0].data},
                               {static_cast<size_t>(image.planes[0].stride)}};
    const int width = image.format.width;
    const int height = image.format.height;
    check(gray ? nvjpegEncodeYUV(handle_, state_.get(), parameters_.get(), &source, NVJPEG_CSS_GRAY,
                                 width, height, stream)
               : nvjpegEncodeImage(handle_, state_.get(), parameters_.get(), &source,
                                   NVJPEG_INPUT_RGBI, width, height, stream),
          "encode");
  }

  /// Once the encoding is done. Queues the copy of the bitstream to pinned memory.
  Payload fetch(StepContext& context) {
    cudaStream_t stream = cuda::native(context.stream());
    size_t size = 0;
    check(nvjpegEncodeRetrieveBitstream(handle_, state_.get(), nullptr, &size, stream), "encode");
    Payload bitstream = context.allocate(EncodedFormat{"jpeg", size}, MemoryType::HostPinned);
    check(nvjpegEncodeRetrieveBitstream(handle_, state_.get(), bitstream.planes[0].data, &size,
                                        stream),
          "encode");
    context.count(Counter::EncodedDownloads, 1);
    context.count(Counter::EncodedDownloadBytes, size);
    return bitstream;
  }

 private:
  void apply(const Settings& settings, cudaStream_t stream) {
    if (settings == applied_) return;
    applied_ = {};
    check(nvjpegEncoderParamsSetQuality(parameters_.get(), settings.quality, stream), "encode");
    check(nvjpegEncoderParamsSetSamplingFactors(parameters_.get(), settings.subsampling, stream),
          "encode");
    applied_ = settings;
  }

  nvjpegHandle_t handle_ = Library::get().handle;
  Owned<nvjpegEncoderState_t, nvjpegEncoderStateDestroy> state_;
  Owned<nvjpegEncoderParams_t, nvjpegEncoderParamsDestroy> parameters_;
  Settings applied_;
};

/// nvJPEG's file after its start-of-image marker and its JFIF segment.
std::span<const uint8_t> tables_and_scan(std::span<const uint8_t> file) {
  const bool has_jfif = file.size() > 6 && file[2] == 0xFF && file[3] == 0xE0;
  const size_t start = has_jfif ? 4 + (file[4] << 8 | file[5]) : 2;
  return file.subspan(std::min(start, file.size()));
}

class Encoder final : public Step {
 public:
  explicit Encoder(const Properties& properties)
      : strip_(properties.text("metadata") == "strip"),
        follows_source_(properties.text("format") == "source") {
    const std::string& subsampling = properties.text("subsampling");
    settings_ = {static_cast<int>(properties.integer("quality")),
                 subsampling == "444"   ? NVJPEG_CSS_444
                 : subsampling == "422" ? NVJPEG_CSS_422
                                        : NVJPEG_CSS_420};
    Library::get();  // Fails now, with its own message, rather than sending every frame to the CPU.
  }

  StepTraits traits() const override { return {.max_concurrency = kPicturesInFlight}; }

  void process(Frame frame, StepContext& context) override {
    if (!suits_nvjpeg(*frame)) return context.refuse(std::move(frame));
    // nvJPEG's encoder waits for its stream, which would hold this worker until the picture exists.
    const std::shared_ptr<const Fence>& ready = frame->payload.buffer->ready();
    if (!ready || ready->is_done()) return encode(frame, context);
    context.resume_when_done([this, frame](StepContext& resumed) { encode(frame, resumed); });
  }

 private:
  bool suits_nvjpeg(const FrameData& frame) const {
    const auto* metadata = frame.find<ImageMetadata>();
    const bool stays_jpeg = metadata != nullptr && metadata->codec == "jpeg" &&
                            metadata->stored_as != StoredAs::Bilevel;
    if (follows_source_ && !stays_jpeg) return false;
    const ImageFormat format = frame.payload.image().format;
    return (format.pixels == PixelFormat::Gray || format.pixels == PixelFormat::Rgb) &&
           format.transfer == ColorTransfer::Sdr &&
           std::max(format.width, format.height) <= kLongestSide;
  }

  void encode(const Frame& frame, StepContext& context) const {
    cudaStream_t stream = cuda::native(context.stream());
    context.retain(frame);
    std::shared_ptr<Lane> lane;
    try {
      lane = cuda::process_pool<Lane>().borrow(stream);
      context.retain(lane);
      context.count(Counter::LibraryCalls, 1);
      lane->encode(frame->payload.image(), settings_, stream);
    } catch (const FatalError&) {
      throw;
    } catch (const Error&) {
      return context.refuse(frame);
    }
    context.resume_when_done([this, frame, lane](StepContext& encoded) {
      encoded.retain(lane);
      encoded.resume_when_done([this, frame, bitstream = lane->fetch(encoded)](
                                   StepContext& fetched) { send(frame, bitstream, fetched); });
    });
  }

  /// Puts the frame's metadata in front of the bitstream.
  void send(const Frame& frame, const Payload& bitstream, StepContext& context) const {
    Diagnostics lost;
    const std::vector<uint8_t> segments = codecs::jpeg_header_segments(
        codecs::metadata_to_write(*frame, frame->payload.image().format.pixels, strip_, lost),
        lost);
    codecs::report_warnings(std::move(lost), frame->info, context);
    const std::span<const uint8_t> rest = tables_and_scan(bitstream.bytes());
    Payload file = context.allocate(EncodedFormat{"jpeg", 2 + segments.size() + rest.size()},
                                    MemoryType::Host);
    uint8_t* next = std::copy_n(bitstream.planes[0].data, 2, file.planes[0].data);
    std::ranges::copy(rest, std::ranges::copy(segments, next).out);
    context.emit(with_payload(frame, std::move(file)));
  }

  Settings settings_;
  const bool strip_;
  const bool follows_source_;
};

const Registration kImageEncode([](Registry& registry) {
  registry.add_cuda("ImageEncode", [](const StepSetup& setup) {
    return make_stages(std::make_unique<Encoder>(setup.properties));
  });
});

}  // namespace
}  // namespace framelane::nvjpeg
