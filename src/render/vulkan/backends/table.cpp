#include "render/vulkan/backends/nv12_direct_backend.h"
#include "render/vulkan/backends/rgba_surface_backend.h"
#include "render/vulkan/backends/yuv420p_direct_backend.h"
#include "render/vulkan/backends/yuv420p_upload_backend.h"

namespace framelane::render::vulkan {
namespace {

template <class Backend>
void add(BackendTable<IVideoBackend>& table, const BackendContext& context, PixelLayout layout,
         std::initializer_list<Memory> memories) {
  for (const Memory memory : memories) {
    if (memory == Memory::Cuda && context.device.cuda() == nullptr) continue;
    table.add(layout, memory, [context] { return std::make_unique<Backend>(context); });
  }
}

}  // namespace

BackendTable<IVideoBackend> make_backend_table(const BackendContext& context) {
  BackendTable<IVideoBackend> table;
  add<RGBASurfaceBackend>(table, context, PixelLayout::Rgba, {Memory::Cuda, Memory::Host});
  add<NV12DirectBackend>(table, context, PixelLayout::Nv12, {Memory::Cuda, Memory::Host});
  add<YUV420PUploadBackend>(table, context, PixelLayout::Yuv420p, {Memory::Host});
  add<YUV420PDirectBackend>(table, context, PixelLayout::Yuv420p, {Memory::Cuda});
  return table;
}

}  // namespace framelane::render::vulkan
