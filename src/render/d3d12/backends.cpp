// A new layout is a class here, and a line in make_backend_table.

#include "render/d3d12/backends.h"

#include "render/d3d12/host_feed.h"
#include "render/d3d12/pipeline.h"

namespace framelane::render::d3d12 {
namespace {

/// Gets each plane into a texture, and makes the target's pixels straight from those.
class ShaderBackend : public IVideoBackend {
 public:
  ShaderBackend(const BackendContext& context, Memory memory, std::string_view colour_code)
      : pipeline_(context.device, colour_code),
        feed_(memory == Memory::Cuda
                  ? context.cuda->make_feed(context.device)
                  : make_host_feed(context.device, context.copier, context.statistics)) {}

  void load(const VideoFrame& frame) override {
    feed_->load(frame);
    frame_ = frame;
    frame_.planes = {};
  }
  void draw(CommandList& list, Size target) override {
    pipeline_.draw(list, feed_->finish_loading(list), frame_, target);
  }
  void hold_until(uint64_t fence_value) override { feed_->hold_until(fence_value); }

 private:
  Pipeline pipeline_;
  std::unique_ptr<IFrameFeed> feed_;
  VideoFrame frame_;
};

class RGBASurfaceBackend final : public ShaderBackend {
 public:
  RGBASurfaceBackend(const BackendContext& context, Memory memory)
      : ShaderBackend(context, memory, R"(
          float4 rgba = plane0.Sample(bilinear, at);
          float3 rgb = rgba.xyz * rgba.w;)") {}

  const char* name() const override { return "RGBASurfaceBackend"; }
};

class YUV420PUploadBackend final : public ShaderBackend {
 public:
  YUV420PUploadBackend(const BackendContext& context, Memory memory)
      : ShaderBackend(context, memory, R"(
          float4 yuv = float4(plane0.Sample(bilinear, at).x, plane1.Sample(bilinear, chroma_at).x,
                              plane2.Sample(bilinear, chroma_at).x, 1);
          float3 rgb = float3(dot(red, yuv), dot(green, yuv), dot(blue, yuv));)") {}

  const char* name() const override { return "YUV420PUploadBackend"; }
};

/// Two textures, as DXGI_FORMAT_NV12 takes no odd sizes, and Wine lacks it.
class NV12DirectBackend final : public ShaderBackend {
 public:
  NV12DirectBackend(const BackendContext& context, Memory memory)
      : ShaderBackend(context, memory, R"(
          float4 yuv = float4(plane0.Sample(bilinear, at).x,
                              plane1.Sample(bilinear, chroma_at).xy, 1);
          float3 rgb = float3(dot(red, yuv), dot(green, yuv), dot(blue, yuv));)") {}

  const char* name() const override { return "NV12DirectBackend"; }
};

template <class Backend>
void add(BackendTable<IVideoBackend>& table, const BackendContext& context, PixelLayout layout,
         std::initializer_list<Memory> memories) {
  for (const Memory memory : memories) {
    if (memory == Memory::Cuda && context.cuda == nullptr) continue;
    table.add(layout, memory, [=] { return std::make_unique<Backend>(context, memory); });
  }
}

}  // namespace

BackendTable<IVideoBackend> make_backend_table(const BackendContext& context) {
  BackendTable<IVideoBackend> table;
  add<RGBASurfaceBackend>(table, context, PixelLayout::Rgba, {Memory::Host, Memory::Cuda});
  add<YUV420PUploadBackend>(table, context, PixelLayout::Yuv420p, {Memory::Host});
  add<NV12DirectBackend>(table, context, PixelLayout::Nv12, {Memory::Host, Memory::Cuda});
  return table;
}

}  // namespace framelane::render::d3d12
