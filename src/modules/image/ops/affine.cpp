#include <fmt/format.h>

#include <algorithm>
#include <optional>

#include "modules/image/ops/warp.h"

namespace framelane::ops {
namespace {

class Affine final : public Warp {
 public:
  explicit Affine(const Properties& properties)
      : Warp(properties),
        size_{optional_side(properties, "width"), optional_side(properties, "height")},
        angle_(properties.number("angle")),
        scale_(properties.number("scale")),
        translate_x_(properties.number("translate_x")),
        translate_y_(properties.number("translate_y")) {
    if (properties.has("matrix")) take_matrix(properties.numbers("matrix"));
    checked_size(size_.width, size_.height);
    inverse(map_for({1, 1}, {1, 1}));
  }

 private:
  void take_matrix(const std::vector<double>& numbers) {
    if (angle_ != 0 || scale_ != 1 || translate_x_ != 0 || translate_y_ != 0) {
      throw Error("E206", "Affine has both a matrix and an angle, scale or translation",
                  "Keep the matrix, or the others.");
    }
    if (numbers.size() != std::tuple_size_v<AffineMap>) {
      throw Error("E201", fmt::format("matrix has {} numbers, but must have 6", numbers.size()),
                  "Give its two rows in order; the identity is 1,0,0,0,1,0.");
    }
    std::ranges::copy(numbers, matrix_.emplace().begin());
  }

  Size output_size(Size input) const override {
    return checked_size(size_.width != 0 ? size_.width : input.width,
                        size_.height != 0 ? size_.height : input.height);
  }

  AffineMap map_for(Size input, Size output) const override {
    if (matrix_) return *matrix_;
    AffineMap map = about_centres(angle_, scale_, input, output);
    map[2] += translate_x_;
    map[5] += translate_y_;
    return map;
  }

  Size size_;  ///< A side that is not given is zero.
  double angle_;
  double scale_;
  double translate_x_;
  double translate_y_;
  std::optional<AffineMap> matrix_;
};

PropertySpec number_property(std::string name, double neutral, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Float,
          .default_value = neutral,
          .help = std::move(help)};
}

ModuleSchema affine_schema() {
  ModuleSchema schema = operation_schema(
      "Affine", "affine", "Warps images by a matrix, or by an angle, a scale and a translation.",
      make_operation<Affine>);
  schema.properties = {
      {.name = "matrix",
       .type = PropertyType::Numbers,
       .key_class = KeyClass::Derived,
       .help = "Six numbers a,b,c,d,e,f: input (x, y) goes to (ax + by + c, dx + ey + f)."},
      number_property("angle", 0, "Degrees clockwise about the centre."),
      number_property("scale", 1, "Enlargement about the centre."),
      number_property("translate_x", 0, "Pixels to the right, after turning and scaling."),
      number_property("translate_y", 0, "Pixels down, after turning and scaling."),
      side_property("width", "The output's width. Left out, it is the input's."),
      side_property("height", "The output's height. Left out, it is the input's."),
      warp_interpolation_property(),
      background_property("black", "of everything outside the input")};
  schema.fragment_kind = FragmentKind::Gather;
  schema.cost = {.cpu = 6000, .cuda = 12};
  return schema;
}

const Registration kAffine([](Registry& registry) { registry.add(affine_schema()); });

}  // namespace
}  // namespace framelane::ops
