#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <optional>

#include "core/property_specs.h"
#include "embedded/resize_fragment.h"
#include "embedded/window_fragment.h"
#include "modules/image/ops/color.h"
#include "modules/image/ops/cpu/filters.h"
#include "modules/image/ops/cpu/remap.h"
#include "modules/image/ops/fragments/resize_fragment.h"
#include "modules/image/ops/fragments/window_fragment.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {
namespace {

struct Filter {
  std::string_view name;
  std::string_view type;
  cpu::FilterWeight weight;
  int support;  ///< In pixels, on either side.
};

constexpr Filter kFilters[] = {{"nearest", "", nullptr, 1},
                               {"linear", "TrapezoidFilter", kernel::TrapezoidFilter::weight, 1},
                               {"cubic", "CubicFilter", kernel::CubicFilter::weight, 2},
                               {"area", "TrapezoidFilter", kernel::TrapezoidFilter::weight, 1},
                               {"lanczos", "LanczosFilter", kernel::LanczosFilter::weight, 3}};

const Filter& filter_named(std::string_view name) {
  return *std::ranges::find(kFilters, name, &Filter::name);
}

/// The part of the input that is used, and the part of the output that it becomes.
struct Layout {
  Rect source;
  Rect target;
  Size output;
};

/// `side` times `to` over `from`, in whole pixels.
double scaled(int side, int to, int from) {
  return std::max(1.0, std::round(static_cast<double>(side) * to / from));
}

/// The largest size of `shape`'s aspect within `box`.
Size fitted(Size shape, Size box) {
  if (int64_t{shape.width} * box.height >= int64_t{shape.height} * box.width) {
    return {box.width, static_cast<int>(scaled(shape.height, box.width, shape.width))};
  }
  return {static_cast<int>(scaled(shape.width, box.height, shape.height)), box.height};
}

/// On a whole chroma sample, where those are shared.
Rect centred(Size inner, Size outer, PixelFormat format) {
  const int step = info(format).is_fully_sampled() ? 1 : 2;
  return {(outer.width - inner.width) / 2 / step * step,
          (outer.height - inner.height) / 2 / step * step, inner};
}

/// Across and down; empty if none is given.
std::vector<double> scale_of(const Properties& properties) {
  if (!properties.has("scale")) return {};
  const std::vector<double>& scale = properties.numbers("scale");
  if (scale.size() == 1 || scale.size() == 2) return {scale.front(), scale.back()};
  throw Error("E201", fmt::format("scale has {} numbers, but must have 1 or 2", scale.size()),
              "Write, for example, scale=0.5, or scale=2,1 for the width and the height.");
}

std::optional<Rect> window_of(const Properties& properties) {
  if (!properties.has("window")) return std::nullopt;
  const std::vector<double>& numbers = properties.numbers("window");
  const auto is_whole = [](double number) { return number == std::floor(number); };
  if (numbers.size() != 4 || !std::ranges::all_of(numbers, is_whole) ||
      std::min(numbers[2], numbers[3]) < 1) {
    throw Error("E201",
                fmt::format("window is {}, but must be x, y, a width and a height in whole pixels",
                            to_string(numbers)),
                "Write, for example, window=0,0,640,480.");
  }
  const auto whole = [&](size_t position) { return static_cast<int>(numbers[position]); };
  return Rect{whole(0), whole(1), {whole(2), whole(3)}};
}

class Resize final : public ImageOperation {
 public:
  explicit Resize(const Properties& properties)
      : box_{optional_side(properties, "width"), optional_side(properties, "height")},
        scale_(scale_of(properties)),
        window_(window_of(properties)),
        filter_(filter_named(properties.text("interpolation"))),
        area_(filter_.name == "area"),
        nearest_(filter_.name == "nearest"),
        antialias_(area_ || (!nearest_ && properties.flag("antialias"))),
        fast_(properties.flag("fast")),
        mode_(properties.text("mode")),
        background_(parse_color(properties.text("background"))) {
    if (box_ == Size{} && scale_.empty()) {
      throw Error("E205", "Resize has neither a width nor a height",
                  "Give one to keep the aspect, or both; for example width=960.");
    }
    if (mode_ != "fit") checked_size(box_.width, box_.height);
  }

  ImageFormat output_format(const ImageFormat& input) const override {
    return with_size(input, layout_for(input).output);
  }

  bool is_identity(const ImageFormat& input) const override {
    const Layout layout = layout_for(input);
    return layout.output == size_of(input) && layout.source.size == layout.output;
  }

  void run(const ImageView& input, const ImageView& output) const override {
    const Layout layout = layout_for(input.format);
    const bool is_video = !info(input.format.pixels).is_fully_sampled();
    const auto arithmetic = is_video || fast_ ? cpu::Arithmetic::Fastest : cpu::Arithmetic::Float;
    cpu::for_each_plane(input, output, [&](const auto& from, const auto& to, int plane) {
      if (layout.target.size != layout.output) {
        const kernel::Pixel color = to_pixel(background_, output.format);
        cpu::fill_plane(cpu::in_plane_order(color, output.format.pixels, plane), to);
      }
      resize_plane(from.part(layout.source), to.part(layout.target), arithmetic);
    });
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    const Layout layout = layout_for(site.input);
    const Rect source = layout.source.subsampled(on_chroma(site));
    const Rect target = layout.target.subsampled(on_chroma(site));
    std::vector<Fragment> parts;
    if (layout.source.size != size_of(site.input)) parts.push_back(crop_fragment(source));
    parts.push_back(resize_fragment(source.size, target.size, has_alpha(site.input)));
    if (layout.target.size != layout.output) {
      const kernel::PadWindow pad{target.x, target.y,
                                  to_pixel(background_, site.output, site.layer)};
      parts.push_back(make_gather(embedded::window_fragment, "PadWindow", pad,
                                  layout.output.subsampled(on_chroma(site))));
    }
    return parts;
  }

  int tolerated_reduction(const ImageFormat& input) const override {
    for (const int factor : {8, 4, 2}) {
      if (tolerates(input, factor)) return factor;
    }
    return 1;
  }

 private:
  Layout layout_for(const ImageFormat& format) const {
    const Rect window = window_ ? clipped_window(*window_, format) : Rect{.size = size_of(format)};
    const Size input = window.size;
    const Size output = output_size(input);
    Layout layout{.source = window, .target = {.size = output}, .output = output};
    if (box_.width == 0 || box_.height == 0) return layout;
    if (mode_ == "fill") {
      const Rect middle = centred(fitted(output, input), input, format.pixels);
      layout.source = {window.x + middle.x, window.y + middle.y, middle.size};
    }
    if (mode_ == "letterbox") layout.target = centred(fitted(input, output), output, format.pixels);
    return layout;
  }

  Size output_size(Size input) const {
    if (!scale_.empty() && (box_.width == 0 || box_.height == 0)) {
      const auto side = [](int given, int own, double scale) {
        return given != 0 ? given : std::max(1.0, std::round(own * scale));
      };
      return checked_size(side(box_.width, input.width, scale_[0]),
                          side(box_.height, input.height, scale_[1]));
    }
    if (box_.height == 0)
      return checked_size(box_.width, scaled(input.height, box_.width, input.width));
    if (box_.width == 0)
      return checked_size(scaled(input.width, box_.height, input.height), box_.height);
    const Size size = mode_ == "fit" ? fitted(input, box_) : box_;
    return checked_size(size.width, size.height);
  }

  bool tolerates(const ImageFormat& input, int factor) const {
    if (window_ || !antialias_ || input.width % factor != 0 || input.height % factor != 0)
      return false;
    const Layout full = layout_for(input);
    const Layout reduced =
        layout_for(with_size(input, {input.width / factor, input.height / factor}));
    const auto [x, y, left] = reduced.source;
    const Rect same_source{x * factor, y * factor, {left.width * factor, left.height * factor}};
    if (reduced.output != full.output || reduced.target != full.target ||
        same_source != full.source) {
      return false;
    }
    const Size target = full.target.size;
    return (area_ && left == target) ||
           (left.width >= 2 * target.width && left.height >= 2 * target.height);
  }

  kernel::ResizeAxis axis(int input, int output) const {
    const bool covers = area_ && input > output;
    const int span = antialias_ ? std::max(input, output) : output;
    const int reach = covers ? input + output : 2 * span * filter_.support;
    return {.input = input,
            .output = output,
            .reach = reach,
            .plateau = covers ? 2 * output : reach,
            .ratio = static_cast<float>(input) / output,
            .half_inverse_output = 0.5F / output,
            .inverse_reach = 1.0F / reach};
  }

  /// Whether each output pixel is the plain mean of a block of two by two.
  bool halves(Size from, Size to) const {
    return (area_ || (filter_.name == "linear" && !antialias_)) &&
           from == Size{2 * to.width, 2 * to.height};
  }

  void resize_plane(const cpu::PlaneView& from, const cpu::PlaneView& to,
                    cpu::Arithmetic arithmetic) const {
    if (from.size == to.size) return cpu::copy_plane(from, to);
    if (halves(from.size, to.size) && !from.has_alpha()) return cpu::halve_plane(from, to);
    const kernel::ResizeAxis across = axis(from.size.width, to.size.width);
    const kernel::ResizeAxis down = axis(from.size.height, to.size.height);
    if (nearest_) return cpu::pick_nearest(from, across, down, to);
    cpu::resample_plane(from, across, down, filter_.weight, to, arithmetic);
  }

  Fragment resize_fragment(Size from, Size to, bool alpha) const {
    if (from == to) return crop_fragment({.size = to});
    if (halves(from, to)) {
      return make_gather(embedded::resize_fragment, fmt::format("ResizeHalf<{}>", alpha),
                         kernel::ResizeHalf<false>{}, to, 4);
    }
    // The filtered variants have the same fields.
    const kernel::ResizeNearest axes{axis(from.width, to.width), axis(from.height, to.height)};
    if (nearest_) return make_gather(embedded::resize_fragment, "ResizeNearest", axes, to);
    const auto taps = [](const kernel::ResizeAxis& along) {
      return static_cast<float>(along.reach) / along.output;
    };
    return make_gather(
        embedded::resize_fragment,
        fmt::format("ResizeFiltered<framelane::kernel::{}, {}>", filter_.type, alpha), axes, to,
        taps(axes.across) * taps(axes.down));
  }

  Size box_;  ///< A side that is not given is zero.
  std::vector<double> scale_;
  std::optional<Rect> window_;
  const Filter& filter_;
  bool area_;
  bool nearest_;
  bool antialias_;
  bool fast_;
  std::string mode_;
  Color background_;
};

ModuleSchema resize_schema() {
  ModuleSchema schema = operation_schema(
      "Resize", "resize", "Scales images to a width, a height or both.", make_operation<Resize>);
  schema.properties = {
      side_property("width", "The output's width. Alone, it keeps the aspect."),
      side_property("height", "The output's height. Alone, it keeps the aspect."),
      derived_property("scale", PropertyType::Numbers,
                       "For each side that is not given, a factor on the input's: one number, or "
                       "one for the width and one for the height.",
                       1e-6, kMaxImageSide),
      derived_property("window", PropertyType::Numbers,
                       "x,y,width,height of the part of the input to use, as Crop would cut it.", 0,
                       kMaxImageSide),
      {.name = "interpolation",
       .type = PropertyType::Choice,
       .default_value = "area",
       .choices = {"nearest", "linear", "cubic", "area", "lanczos"},
       .choice_aliases = {{"bilinear", "linear"}, {"bicubic", "cubic"}},
       .help = "The filter. area averages what each pixel covers, and enlarges as linear does."},
      {.name = "antialias",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Widens the linear, cubic and lanczos filters when shrinking."},
      {.name = "fast",
       .type = PropertyType::Bool,
       .default_value = false,
       .help =
           "Lets the CPU filter any 8-bit picture in 16-bit arithmetic, as it does video. A few "
           "samples then differ by one level."},
      {.name = "mode",
       .type = PropertyType::Choice,
       .default_value = "stretch",
       .choices = {"stretch", "fit", "fill", "letterbox"},
       .help = "With both sides given: stretch to them, or keep the aspect and fit within them, "
               "fill them by cropping, or letterbox with bars."},
      background_property("black", "of letterbox bars")};
  schema.fragment_kind = FragmentKind::Gather;
  schema.cost = {.cpu = 600, .cuda = 10};
  return schema;
}

const Registration kResize([](Registry& registry) { registry.add(resize_schema()); });

}  // namespace
}  // namespace framelane::ops
