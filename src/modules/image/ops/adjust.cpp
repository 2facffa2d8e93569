#include <cmath>
#include <numbers>

#include "modules/image/ops/color.h"
#include "modules/image/ops/cpu/color_rows.h"
#include "modules/image/ops/cpu/recolor.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {
namespace {

/// The change to luma and the colour differences.
ColorTransform ycbcr_change(const Properties& properties) {
  const double contrast = properties.number("contrast");
  const double chroma = contrast * properties.number("saturation");
  const double hue = properties.number("hue") * std::numbers::pi / 180;
  const double cosine = chroma * std::cos(hue);
  const double sine = chroma * std::sin(hue);
  return {{{{contrast, 0, 0, properties.number("brightness") / 255},
            {0, cosine, -sine, 0},
            {0, sine, cosine, 0}}}};
}

/// The part of a YUV transform that works on a layer of U and V.
ColorTransform chroma_part(const ColorTransform& yuv) {
  const auto& u = yuv.m[1];
  const auto& v = yuv.m[2];
  return {{{{u[1], u[2], 0, u[3]}, {v[1], v[2], 0, v[3]}, {0, 0, 1, 0}}}};
}

/// The part that works on a layer of luma or grey.
ColorTransform luma_part(const ColorTransform& yuv) {
  ColorTransform luma;
  luma.m[0] = yuv.m[0];
  return luma;
}

class Adjust final : public ImageOperation {
 public:
  explicit Adjust(const Properties& properties) : change_(ycbcr_change(properties)) {}

  ImageFormat output_format(const ImageFormat& input) const override { return input; }

  bool is_identity(const ImageFormat& input) const override {
    return transform_for(input).is_identity();
  }

  void run(const ImageView& input, const ImageView& output) const override {
    const ColorTransform transform = transform_for(input.format);
    if (!transform.is_diagonal()) return cpu::recolor(input, transform, {}, output);
    // Channels that share a plane then share a gain and a bias too.
    cpu::for_each_plane(input, output, [&](const auto& from, const auto& to, int plane) {
      const auto& row = transform.m[plane];
      cpu::scale_plane(from, row[plane], row[3] * from.depth.max, to);
    });
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    ColorTransform transform = transform_for(site.input);
    if (site.layer == Layer::Luma) transform = luma_part(transform);
    if (site.layer == Layer::Chroma) transform = chroma_part(transform);
    if (transform.is_diagonal()) return {gain_bias_fragment(transform)};
    return {mix_fragment(transform, on_chroma(site) ? 2 : 3, site)};
  }

 private:
  ColorTransform transform_for(const ImageFormat& format) const {
    const ColorModel model = info(format.pixels).model;
    if (model == ColorModel::Gray) return luma_part(change_);
    const ColorTransform to_ycbcr = model == ColorModel::Yuv ? ycbcr_to_samples(format).inverse()
                                                             : rgb_to_ycbcr(ColorMatrix::Bt601);
    return to_ycbcr.then(change_).then(to_ycbcr.inverse());
  }

  ColorTransform change_;
};

PropertySpec live_number(std::string name, double neutral, double min, double max,
                         std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Float,
          .key_class = KeyClass::Runtime,
          .default_value = neutral,
          .min = min,
          .max = max,
          .help = std::move(help)};
}

ModuleSchema adjust_schema() {
  ModuleSchema schema =
      operation_schema("Adjust", "adjust", "Changes contrast, brightness, hue and saturation.",
                       make_operation<Adjust>);
  schema.properties = {
      live_number("contrast", 1, -255, 255, "A gain: out = in * contrast + brightness."),
      live_number("brightness", 0, -65535, 65535, "Added after the gain, in 8-bit levels."),
      live_number("hue", 0, -360, 360, "Turns colours by degrees, from red towards yellow."),
      live_number("saturation", 1, 0, 255, "A gain on colourfulness; 0 gives grey.")};
  schema.cost = {.cpu = 200, .cuda = 5};
  return schema;
}

const Registration kAdjust([](Registry& registry) { registry.add(adjust_schema()); });

}  // namespace
}  // namespace framelane::ops
