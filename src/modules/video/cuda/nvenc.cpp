// The encoders on NVENC, which reads the frames in the engine's own CUDA context.

extern "C" {
#include <libavutil/hwcontext.h>
}

#include "framelane/module.h"
#include "modules/video/cuda/device_context.h"
#include "modules/video/encode/encode_step.h"

namespace framelane::video {
namespace {

/// NVENC wants a picture's planes in one block that it has registered, and holds it for a while.
/// So each is copied, on the device, to a surface of FFmpeg's pool.
class CudaFeed final : public DeviceFeed {
 public:
  explicit CudaFeed(Device& device) : stream_(device.create_stream()) {}

  void attach(AVCodecContext& encoder) override {
    const AvBuffer device = make_device_context(stream_);
    if (!device) throw Error("E770", "this FFmpeg was built without CUDA");
    surfaces_.reset(allocated(av_hwframe_ctx_alloc(device.get())));
    auto& pool = *reinterpret_cast<AVHWFramesContext*>(surfaces_->data);
    pool.format = AV_PIX_FMT_CUDA;
    pool.sw_format = encoder.pix_fmt;
    pool.width = encoder.width;
    pool.height = encoder.height;
    check(av_hwframe_ctx_init(surfaces_.get()));
    encoder.pix_fmt = AV_PIX_FMT_CUDA;
    encoder.hw_frames_ctx = allocated(av_buffer_ref(surfaces_.get()));
  }

  AvFrame picture_of(const ImageView& image, StepContext& context) override {
    AvFrame surface = new_frame();
    check(av_hwframe_get_buffer(surfaces_.get(), surface.get(), 0));
    copy_padded(image, *surface, [&](const CopyRegion& region) { context.stream().copy(region); });
    stream_->wait(*context.stream().record());
    context.count(Counter::DeviceCopies, 1);
    context.count(Counter::DeviceCopyBytes, image.format.packed_bytes());
    context.count(Counter::LibraryCalls, 1);
    return surface;
  }

 private:
  static void check(int status) {
    if (status < 0) throw Error("E774", "there is no surface for NVENC: " + explain(status));
  }

  std::shared_ptr<DeviceStream> stream_;
  AvBuffer surfaces_;
};

StepFactory on_nvenc(EncodeSettings (*read_settings)(const Properties&)) {
  return [read_settings](const StepSetup& setup) {
    return make_encode_stages(read_settings(setup.properties), setup, [device = setup.device] {
      return std::make_unique<CudaFeed>(*device);
    });
  };
}

const Registration kVideoEncode([](Registry& registry) {
  registry.add_cuda("VideoEncode", on_nvenc(video_encode_settings));
  registry.add_cuda("H264EncoderNVCodec", on_nvenc(nvcodec_settings));
});

}  // namespace
}  // namespace framelane::video
