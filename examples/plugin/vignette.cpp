// A whole plugin: one image operation that runs on the CPU, and fuses with its neighbours on a GPU.

#include <framelane/module.h>

#include "embedded/vignette_fragment.h"
#include "vignette_fragment.h"

namespace example {
namespace {

using namespace framelane;

class VignetteOperation final : public ImageOperation {
 public:
  explicit VignetteOperation(const Properties& properties)
      : vignette_{static_cast<float>(properties.number("strength"))} {}

  ImageFormat output_format(const ImageFormat& input) const override { return input; }

  bool is_identity(const ImageFormat& /*input*/) const override { return vignette_.strength == 0; }

  void run(const ImageView& input, const ImageView& output) const override {
    const ImageFormat& format = input.format;
    const int channels = info(format.pixels).channels;
    for (int y = 0; y < format.height; ++y) {
      const uint8_t* from = input.planes[0].row(y);
      uint8_t* to = output.planes[0].row(y);
      for (int x = 0; x < format.width; ++x, from += channels, to += channels) {
        const float kept = vignette_.gain(x, y, format.width, format.height);
        for (int c = 0; c < channels; ++c) {
          to[c] = c == kAlpha ? from[c] : static_cast<uint8_t>(lrintf(from[c] * kept));
        }
      }
    }
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    Fragment fragment{.kind = FragmentKind::Gather,
                      .source = embedded::vignette_fragment,
                      .type = "example::Vignette",
                      .width = site.output.width,
                      .height = site.output.height};
    fragment.set_arguments(vignette_);
    return {fragment};
  }

 private:
  static constexpr int kAlpha = 3;

  Vignette vignette_;
};

const Registration kVignette([](Registry& registry) {
  registry.add({
      .name = "Vignette",
      .help = "Darkens a picture towards its corners.",
      .tags = {"function:vignette", "backend:auto", "media:image", "format:raw"},
      .pins = {.inputs = {{.name = "input",
                           .kinds = {FrameKind::Image},
                           .formats = {PixelFormat::Gray, PixelFormat::Rgb, PixelFormat::Rgba}}},
               .outputs = {{.name = "output"}}},
      .properties = {{.name = "strength",
                      .type = PropertyType::Float,
                      .key_class = KeyClass::Runtime,
                      .default_value = 0.5,
                      .min = 0,
                      .max = 1,
                      .help = "How much of the light the corners lose."}},
      .cost = {.cpu = 6000, .cuda = 5},
      .create_operation =
          [](const Properties& properties) {
            return std::make_shared<VignetteOperation>(properties);
          },
      .fragment_kind = FragmentKind::Gather,
  });
});

}  // namespace
}  // namespace example
