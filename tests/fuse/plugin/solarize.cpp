// A whole plugin: one image operation that runs on the CPU and fuses on a GPU.

#include "embedded/solarize_fragment.h"
#include "framelane/module.h"
#include "solarize_fragment.h"

namespace example {
namespace {

using namespace framelane;

class SolarizeOperation final : public ImageOperation {
 public:
  explicit SolarizeOperation(const Properties& properties)
      : solarize_{static_cast<float>(properties.number("threshold") / 255)} {}

  ImageFormat output_format(const ImageFormat& input) const override { return input; }

  void run(const ImageView& input, const ImageView& output) const override {
    const int channels = info(input.format.pixels).channels;
    for (int y = 0; y < input.format.height; ++y) {
      const uint8_t* from = input.planes[0].row(y);
      uint8_t* to = output.planes[0].row(y);
      for (int x = 0; x < input.format.width; ++x) {
        kernel::Pixel pixel{};
        for (int c = 0; c < channels; ++c) pixel.c[c] = *from++ / 255.0F;
        pixel = solarize_(pixel);
        for (int c = 0; c < channels; ++c) *to++ = static_cast<uint8_t>(lrintf(pixel.c[c] * 255));
      }
    }
  }

  std::vector<Fragment> fragments(const FragmentSite& /*site*/) const override {
    Fragment fragment{.source = embedded::solarize_fragment, .type = "example::Solarize"};
    fragment.set_arguments(solarize_);
    return {fragment};
  }

 private:
  Solarize solarize_;
};

const Registration kSolarize([](Registry& registry) {
  registry.add({
      .name = "Solarize",
      .help = "Folds the levels above a threshold back down.",
      .tags = {"function:solarize", "backend:auto", "media:image", "format:raw"},
      .pins = {.inputs = {{.name = "input",
                           .kinds = {FrameKind::Image},
                           .formats = {PixelFormat::Gray, PixelFormat::Rgb, PixelFormat::Rgba}}},
               .outputs = {{.name = "output"}}},
      .properties = {{.name = "threshold",
                      .type = PropertyType::Float,
                      .key_class = KeyClass::Runtime,
                      .default_value = 128.0,
                      .min = 0,
                      .max = 255,
                      .help = "The brightest level that is kept."}},
      .cost = {.cpu = 5000, .cuda = 5},
      .create_operation =
          [](const Properties& properties) {
            return std::make_shared<SolarizeOperation>(properties);
          },
  });
});

}  // namespace
}  // namespace example
