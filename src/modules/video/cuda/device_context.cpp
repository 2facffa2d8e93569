#include "modules/video/cuda/device_context.h"

#include <cuda.h>

extern "C" {
#include <libavutil/hwcontext.h>
#include <libavutil/hwcontext_cuda.h>
}

#include "cuda/loaded_kernel.h"

namespace framelane::video {

AvBuffer make_device_context(std::shared_ptr<DeviceStream> stream) {
  AvBuffer buffer(av_hwdevice_ctx_alloc(AV_HWDEVICE_TYPE_CUDA));
  if (!buffer) return nullptr;
  auto& device = *reinterpret_cast<AVHWDeviceContext*>(buffer->data);
  auto& handles = *static_cast<AVCUDADeviceContext*>(device.hwctx);
  handles.cuda_ctx = cuda::driver_context();
  handles.stream = cuda::native(*stream);
  using Owner = std::shared_ptr<DeviceStream>;
  device.user_opaque = new Owner(std::move(stream));
  device.free = [](AVHWDeviceContext* freed) { delete static_cast<Owner*>(freed->user_opaque); };
  return av_hwdevice_ctx_init(buffer.get()) >= 0 ? std::move(buffer) : nullptr;
}

}  // namespace framelane::video
