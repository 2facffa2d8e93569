#include "modules/image/ops/cpu/remap.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {
namespace {

class Crop final : public ImageOperation {
 public:
  explicit Crop(const Properties& properties)
      : wanted_{static_cast<int>(properties.integer("x")),
                static_cast<int>(properties.integer("y")),
                {optional_side(properties, "width"), optional_side(properties, "height")}} {}

  ImageFormat output_format(const ImageFormat& input) const override {
    return with_size(input, clipped_window(wanted_, input).size);
  }

  bool is_identity(const ImageFormat& input) const override {
    return clipped_window(wanted_, input).size == size_of(input);
  }

  void run(const ImageView& input, const ImageView& output) const override {
    const Rect window = clipped_window(wanted_, input.format);
    cpu::for_each_plane(input, output, [&](const auto& from, const auto& to, int /*plane*/) {
      cpu::copy_plane(from.part(window), to);
    });
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    return {crop_fragment(clipped_window(wanted_, site.input).subsampled(on_chroma(site)))};
  }

 private:
  Rect wanted_;
};

PropertySpec edge_property(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .default_value = int64_t{0},
          .min = -kMaxImageSide,
          .max = kMaxImageSide,
          .help = std::move(help)};
}

ModuleSchema crop_schema() {
  ModuleSchema schema =
      operation_schema("Crop", "crop", "Keeps a window of each image, clipped to the picture.",
                       make_operation<Crop>);
  schema.properties = {
      edge_property("x", "The window's left edge."), edge_property("y", "The window's top edge."),
      side_property("width", "The window's width. Left out, it reaches the edge."),
      side_property("height", "The window's height. Left out, it reaches the edge.")};
  schema.fragment_kind = FragmentKind::Gather;
  schema.cost = {.cpu = 100, .cuda = 5};
  return schema;
}

const Registration kCrop([](Registry& registry) { registry.add(crop_schema()); });

}  // namespace
}  // namespace framelane::ops
