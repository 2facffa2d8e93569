#include <algorithm>
#include <cmath>

#include "modules/image/ops/reorient.h"
#include "modules/image/ops/warp.h"

namespace framelane::ops {
namespace {

class FreeRotation final : public Warp {
 public:
  explicit FreeRotation(const Properties& properties)
      : Warp(properties), angle_(properties.number("angle")), expand_(properties.flag("expand")) {}

 private:
  Size output_size(Size input) const override {
    if (!expand_) return input;
    const AffineMap turn = about_centres(angle_, 1, input, input);
    const auto extent = [&](double per_x, double per_y) {
      const double exact = std::abs(per_x) * input.width + std::abs(per_y) * input.height;
      return std::ceil(exact - 1e-6);  // Rounding error is not worth a whole pixel.
    };
    return checked_size(extent(turn[0], turn[1]), extent(turn[3], turn[4]));
  }

  AffineMap map_for(Size input, Size output) const override {
    return about_centres(angle_, 1, input, output);
  }

  double angle_;
  bool expand_;
};

std::shared_ptr<const ImageOperation> make_rotation(const Properties& properties) {
  constexpr Orientation kQuarterTurns[] = {{},
                                           {.mirror_y = true, .transpose = true},
                                           {.mirror_x = true, .mirror_y = true},
                                           {.mirror_x = true, .transpose = true}};
  // Made in any case, because that checks the properties.
  auto free_rotation = make_operation<FreeRotation>(properties);
  const double angle = std::fmod(properties.number("angle"), 360);
  if (std::fmod(angle, 90) != 0) return free_rotation;
  const Orientation turn = kQuarterTurns[(static_cast<int>(angle / 90) + 4) % 4];
  return turn.transpose && !properties.flag("expand") ? free_rotation : make_reorient(turn);
}

ModuleSchema rotate_schema() {
  ModuleSchema schema =
      operation_schema("Rotate", "rotate", "Turns images about their centre.", make_rotation);
  schema.properties = {{.name = "angle",
                        .type = PropertyType::Float,
                        .key_class = KeyClass::Required,
                        .help = "Degrees clockwise. Multiples of 90 are exact."},
                       {.name = "expand",
                        .type = PropertyType::Bool,
                        .default_value = true,
                        .help = "Makes the output just large enough, instead of keeping the size."},
                       warp_interpolation_property(),
                       background_property("black", "of the corners that the picture leaves")};
  schema.fragment_kind = FragmentKind::Gather;
  schema.cost = {.cpu = 3000, .cuda = 12};
  return schema;
}

const Registration kRotate([](Registry& registry) { registry.add(rotate_schema()); });

}  // namespace
}  // namespace framelane::ops
