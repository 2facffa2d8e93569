// VideoDecode on NVDEC, through FFmpeg's own parsers, so that frames and times are the CPU's.

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/pixdesc.h>
}

#include <algorithm>
#include <atomic>
#include <mutex>
#include <optional>

#include "cuda/capture_pause.h"
#include "cuda/runtime.h"
#include "framelane/module.h"
#include "modules/video/av/picture.h"
#include "modules/video/cuda/device_context.h"
#include "modules/video/decode/decode_step.h"
#include "modules/video/decode/monochrome.h"

namespace framelane::video {
namespace {

/// Surfaces that may wait for our kernel, beside those that the decoder needs. NVDEC has 32.
constexpr int kSpareSurfaces = 4;
/// Fetching a picture waits for it. With more threads, NVDEC has the next ones to work on.
constexpr int kPipelineThreads = 3;

/// NVDEC gives these as they are coded, and so as the CPU does.
constexpr AVPixelFormat kExactLayouts[] = {AV_PIX_FMT_YUV420P, AV_PIX_FMT_YUVJ420P,
                                           AV_PIX_FMT_YUV420P10, AV_PIX_FMT_YUV444P};

/// FFmpeg's own decoder, if it can hand the work to NVDEC. For AV1 that is not its default one.
const AVCodec* find_front_end(AVCodecID id) {
  const AVCodec* codec = avcodec_find_decoder_by_name(avcodec_get_name(id));
  for (int index = 0; codec != nullptr; ++index) {
    const AVCodecHWConfig* config = avcodec_get_hw_config(codec, index);
    if (config == nullptr) break;
    if (config->device_type == AV_HWDEVICE_TYPE_CUDA) return codec;
  }
  return nullptr;
}

bool is_in_hardware(AVPixelFormat layout) {
  return (av_pix_fmt_desc_get(layout)->flags & AV_PIX_FMT_FLAG_HWACCEL) != 0;
}

/// FFmpeg leaves the left and top margins of a surface to its reader.
Payload planes_of(const AVFrame& picture) {
  const auto& surfaces = *reinterpret_cast<const AVHWFramesContext*>(picture.hw_frames_ctx->data);
  ImageFormat format = format_of(picture, from_ffmpeg(surfaces.sw_format).value());
  const auto left = static_cast<int>(picture.crop_left);
  const auto top = static_cast<int>(picture.crop_top);
  format.width -= left;
  format.height -= top;

  Payload payload{.format = format};
  const PixelFormatInfo& pixels = info(format.pixels);
  for (int plane = 0; plane < pixels.plane_count; ++plane) {
    const PlaneLayout& layout = pixels.planes[plane];
    const Plane whole{picture.data[plane], picture.linesize[plane]};
    const int margin = (left >> layout.shift_x) * layout.samples * pixels.sample_bytes();
    payload.planes[plane] = {whole.row(top >> layout.shift_y) + margin, whole.stride};
  }
  return payload;
}

/// What one of a session's decoders shares with the surfaces that outlive it.
struct Surfaces {
  std::atomic<int> in_use = 0;
  /// The decoder is destroyed with its last surface, and the driver then waits for the device.
  std::optional<cuda::CapturePause> closing;
};

class NvdecSession final : public HardwareSession {
 public:
  NvdecSession(const AVCodec& codec, bool live, std::shared_ptr<DeviceStream> stream,
               AvBuffer device)
      : codec_(codec), live_(live), stream_(std::move(stream)), device_(std::move(device)) {}

  DecoderOptions attach(DecoderOptions options) override {
    options.codec = &codec_;
    options.threads = live_ ? 1 : std::min(options.threads, kPipelineThreads);
    options.adjust = [this](AVCodecContext& context) {
      context.opaque = this;
      context.get_format = choose_layout;
      context.hw_device_ctx = allocated(av_buffer_ref(device_.get()));
      context.extra_hw_frames = kSpareSurfaces;
    };
    return options;
  }

  bool has_refused() const override { return refused_; }

  /// The driver makes one decoder at a time, and threads that wait for it there use the CPU.
  std::unique_lock<std::mutex> turn_to_start() override {
    static std::mutex turn;
    return has_chosen_ ? std::unique_lock<std::mutex>() : std::unique_lock(turn);
  }

  void prepare_to_close() override { shared_->closing.emplace(); }

  void wait_for_surfaces() override {
    std::atomic<int>& in_use = shared_->in_use;
    for (int count = in_use; count >= kSpareSurfaces; count = in_use) in_use.wait(count);
  }

  Payload share_surface(AvFrame picture, StepContext& context) override {
    note_decoder_of(*picture);
    context.stream().wait(*stream_->record());
    // The driver fills a JPEG's surface on the default stream, whichever one it is given.
    if (codec_.id == AV_CODEC_ID_MJPEG)
      context.stream().wait(*cuda::record_fence(cudaStreamLegacy));
    context.count(Counter::LibraryCalls, 1);
    Payload payload = planes_of(*picture);
    const Buffer::Description description{.memory = MemoryType::CudaDevice,
                                          .data = payload.planes[0].data,
                                          .size = packed_bytes(payload.format),
                                          .scarce = true,
                                          .read_only = true};
    shared_->in_use += 1;
    payload.buffer = std::make_shared<Buffer>(
        description,
        [surface = std::shared_ptr<AVFrame>(std::move(picture)), shared = shared_]() mutable {
          surface.reset();
          shared->in_use -= 1;
          shared->in_use.notify_one();
        });
    return payload;
  }

 private:
  /// If NVDEC then fails to start, FFmpeg asks again without offering it.
  static AVPixelFormat choose_layout(AVCodecContext* context, const AVPixelFormat* offered) {
    // FFmpeg misplaces the chroma of a surface with an odd side.
    const bool is_exact = std::ranges::count(kExactLayouts, context->sw_pix_fmt) > 0 &&
                          context->coded_width % 2 == 0 && context->coded_height % 2 == 0;
    auto& session = *static_cast<NvdecSession*>(context->opaque);
    session.has_chosen_ = true;
    for (; *offered != AV_PIX_FMT_NONE && is_in_hardware(*offered); ++offered) {
      if (*offered != AV_PIX_FMT_CUDA || !is_exact) continue;
      session.set_starting(true);
      return *offered;
    }
    session.set_starting(false);
    session.refused_ = true;
    return *offered;
  }

  /// Between choosing NVDEC and its first picture, the driver makes the decoder, and waits for the
  /// device to do so. FFmpeg chooses on a thread of its own.
  void set_starting(bool is_starting) {
    const std::lock_guard lock(starting_mutex_);
    if (!is_starting) return starting_.reset();
    if (!starting_) starting_.emplace();
  }

  /// After a change of size, the old decoder's pictures still come while the new one is made.
  void note_decoder_of(const AVFrame& picture) {
    if (pool_ && pool_->data == picture.hw_frames_ctx->data) return;
    if (pool_) {
      prepare_to_close();
      shared_ = std::make_shared<Surfaces>();
    }
    pool_ = AvBuffer(allocated(av_buffer_ref(picture.hw_frames_ctx)));
    set_starting(false);
  }

  const AVCodec& codec_;
  const bool live_;
  std::shared_ptr<DeviceStream> stream_;
  AvBuffer device_;
  std::atomic<bool> has_chosen_ = false;
  std::atomic<bool> refused_ = false;
  std::mutex starting_mutex_;
  std::optional<cuda::CapturePause> starting_;
  std::shared_ptr<Surfaces> shared_ = std::make_shared<Surfaces>();
  AvBuffer pool_;  ///< Of the latest picture. Each decoder has its own.
};

std::unique_ptr<HardwareSession> open_session(const Track& track, Device& device) {
  const AVCodec* codec = find_front_end(track.parameters->codec_id);
  // FFmpeg would tell NVDEC to expect chroma.
  if (codec == nullptr || is_monochrome_h264(*track.parameters)) return nullptr;
  std::shared_ptr<DeviceStream> stream = device.create_stream();
  AvBuffer context = make_device_context(stream);
  if (!context) return nullptr;
  return std::make_unique<NvdecSession>(*codec, track.live, std::move(stream), std::move(context));
}

const Registration kVideoDecode([](Registry& registry) {
  registry.add_cuda("VideoDecode", [](const StepSetup& setup) {
    return make_stages(make_decode_step(setup, [device = setup.device](const Track& track) {
      return open_session(track, *device);
    }));
  });
});

}  // namespace
}  // namespace framelane::video
