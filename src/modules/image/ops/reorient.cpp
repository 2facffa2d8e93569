#include "modules/image/ops/reorient.h"

#include <fmt/format.h>

#include "embedded/orient_fragment.h"
#include "modules/image/ops/cpu/remap.h"
#include "modules/image/ops/fragments/orient_fragment.h"

namespace framelane::ops {
namespace {

class Reorient final : public ImageOperation {
 public:
  explicit Reorient(Orientation orientation) : orientation_(orientation) {}

  ImageFormat output_format(const ImageFormat& input) const override {
    return orientation_.transpose ? with_size(input, {input.height, input.width}) : input;
  }

  bool is_identity(const ImageFormat& /*input*/) const override {
    return !orientation_.mirror_x && !orientation_.mirror_y && !orientation_.transpose;
  }

  void run(const ImageView& input, const ImageView& output) const override {
    cpu::for_each_plane(input, output, [&](const auto& from, const auto& to, int /*plane*/) {
      cpu::reorient_plane(from, orientation_, to);
    });
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    const std::string type = fmt::format("Reorient<{}, {}, {}>", orientation_.mirror_x,
                                         orientation_.mirror_y, orientation_.transpose);
    return {make_gather(embedded::orient_fragment, type, kernel::Reorient<false, false, false>{},
                        size_of(site.output).subsampled(on_chroma(site)))};
  }

 private:
  Orientation orientation_;
};

}  // namespace

std::shared_ptr<const ImageOperation> make_reorient(Orientation orientation) {
  return std::make_shared<Reorient>(orientation);
}

}  // namespace framelane::ops
