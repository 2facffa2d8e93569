#include "swscale_step.h"

#include <stdexcept>

#ifndef FRAMELANE_HAVE_SWSCALE

framelane::ModuleSchema framelane::bench::swscale_schema() {
  throw std::runtime_error("built without libswscale");
}

#else

#include <dlfcn.h>
extern "C" {
#include <libswscale/swscale.h>
}

#include <array>

namespace framelane::bench {
namespace {

template <class Function>
Function* load(const char* name) {
  constexpr const char* kLibrary = "libswscale.so." AV_STRINGIFY(LIBSWSCALE_VERSION_MAJOR);
  static void* const library = dlopen(kLibrary, RTLD_NOW);
  void* function = library != nullptr ? dlsym(library, name) : nullptr;
  if (function == nullptr) throw std::runtime_error(std::string(kLibrary) + " is not installed");
  return reinterpret_cast<Function*>(function);
}

struct Library {
  decltype(sws_getContext)* create = load<decltype(sws_getContext)>("sws_getContext");
  decltype(sws_freeContext)* destroy = load<decltype(sws_freeContext)>("sws_freeContext");
  decltype(sws_scale)* scale = load<decltype(sws_scale)>("sws_scale");
  decltype(sws_getCoefficients)* matrix =
      load<decltype(sws_getCoefficients)>("sws_getCoefficients");
  decltype(sws_setColorspaceDetails)* set_colour =
      load<decltype(sws_setColorspaceDetails)>("sws_setColorspaceDetails");
};

class SwscaleStep final : public Step {
 public:
  explicit SwscaleStep(const Library& library) : library_(library) {}

  void process(Frame frame, StepContext& context) override {
    // A run's workers end with it, and a run has one format.
    thread_local std::shared_ptr<SwsContext> scaler;
    const auto [format, planes] = frame->payload.image();
    if (!scaler) scaler = make_scaler(format);
    Payload rgba = context.allocate(ImageFormat{PixelFormat::Rgba, format.width, format.height},
                                    MemoryType::Host);
    std::array<const uint8_t*, 4> from{};
    std::array<int, 4> from_strides{};
    for (int plane = 0; plane < info(format.pixels).plane_count; ++plane) {
      from[plane] = planes[plane].data;
      from_strides[plane] = static_cast<int>(planes[plane].stride);
    }
    const std::array<uint8_t*, 4> to{rgba.planes[0].data};
    const std::array<int, 4> to_strides{static_cast<int>(rgba.planes[0].stride)};
    library_.scale(scaler.get(), from.data(), from_strides.data(), 0, format.height, to.data(),
                   to_strides.data());
    context.emit(with_payload(frame, std::move(rgba)));
  }

 private:
  std::shared_ptr<SwsContext> make_scaler(const ImageFormat& format) const {
    constexpr int kUnit = 1 << 16;
    const bool is_nv12 = format.pixels == PixelFormat::Nv12;
    SwsContext* scaler = library_.create(
        format.width, format.height, is_nv12 ? AV_PIX_FMT_NV12 : AV_PIX_FMT_YUV420P, format.width,
        format.height, AV_PIX_FMT_RGBA, SWS_BILINEAR, nullptr, nullptr, nullptr);
    if (scaler == nullptr) throw std::runtime_error("libswscale refuses the conversion");
    const int* matrix = library_.matrix(SWS_CS_ITU709);
    library_.set_colour(scaler, matrix, 0, matrix, 1, 0, kUnit, kUnit);
    return {scaler, library_.destroy};
  }

  const Library library_;
};

}  // namespace

ModuleSchema swscale_schema() {
  return {.name = "Swscale",
          .pins = {.inputs = {{.name = "input",
                               .kinds = {FrameKind::Image},
                               .formats = {PixelFormat::Yuv420p, PixelFormat::Nv12}}},
                   .outputs = {{.name = "output",
                                .kinds = {FrameKind::Image},
                                .formats = {PixelFormat::Rgba}}}},
          .create = [library = Library()](const StepSetup&) {
            return make_stages(std::make_unique<SwscaleStep>(library));
          }};
}

}  // namespace framelane::bench

#endif
