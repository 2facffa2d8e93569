#include <algorithm>
#include <string>
#include <utility>

#include "modules/scan/sheet/settings.h"

namespace framelane::scan {
namespace {

using Specs = std::vector<PropertySpec>;

/// Far beyond any sheet, yet sums of a few such numbers fit an int.
constexpr double kFar = 1 << 24;
/// A share above 1 is never reached, which unpaper's users may rely on.
constexpr double kBeyondAll = 1000;

PropertySpec choice(std::string name, const std::vector<std::string>& choices, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Choice,
          .default_value = choices.front(),
          .choices = choices,
          .help = std::move(help)};
}

PropertySpec direction(std::string name, const std::string& initial, std::string help) {
  PropertySpec spec =
      choice(std::move(name), {"none", "horizontal", "vertical", "both"}, std::move(help));
  spec.default_value = initial;
  return spec;
}

PropertySpec text(std::string name, std::string initial, std::string help) {
  return {.name = std::move(name), .default_value = std::move(initial), .help = std::move(help)};
}

PropertySpec whole(std::string name, int64_t initial, double min, double max, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .default_value = initial,
          .min = min,
          .max = max,
          .help = std::move(help)};
}

PropertySpec real(std::string name, double initial, double min, double max, std::string help) {
  PropertySpec spec = whole(std::move(name), 0, min, max, std::move(help));
  spec.type = PropertyType::Float;
  spec.default_value = initial;
  return spec;
}

PropertySpec numbers(std::string name, std::vector<double> initial, double min, std::string help) {
  PropertySpec spec = whole(std::move(name), 0, min, kFar, std::move(help));
  spec.type = PropertyType::Numbers;
  spec.default_value = std::move(initial);
  return spec;
}

PropertySpec rects(std::string name, const std::string& help) {
  return numbers(std::move(name), {}, -kFar, help + " Left, top, right and bottom of each.");
}

Specs sheet_properties() {
  return {
      choice("layout", {"single", "double", "none"},
             "Pages of text on a sheet. With none, no mask or border is looked for."),
      whole("input_pages", 1, 1, 2, "Frames that are put side by side on one sheet."),
      whole("output_pages", 1, 1, 2, "Frames that a sheet is cut into."),
      text("blank_pages", "", "Frames, from 1, that give only their size, such as 1,4-6."),
      text("skip", "",
           "Stages to leave out, with spaces between: black_filter, noise_filter, blur_filter, "
           "gray_filter, mask_scan, mask_center, deskew, wipe, border, border_scan, border_align "
           "or all. deskew:1,4-6 does so on those sheets only."),
      choice("output_type", {"input", "bilevel", "gray", "color"},
             "The kind of pixels sent. input follows the sheet's first page."),
      numbers("sheet_size", {-1}, -1, "Pages are padded or cropped to it; -1 follows the input."),
      whole("max_pixels", int64_t{1} << 30, 1, 1e12, "A sheet that grows beyond this is refused."),
      choice("background", {"white", "black"}, "Of padding, and of what a move uncovers."),
      whole("mask_color", 0xFFFFFF, 0, 0xFFFFFF, "0xRRGGBB, for masks, wipes and borders."),
      choice("interpolation", {"cubic", "linear", "nearest"}, "For deskewing and resizing."),
      real("black_threshold", 0.33, 0, 1, "A pixel at least this dark is black."),
      real("white_threshold", 0.9, 0, 1, "A pixel brighter than this is white."),
      {.name = "snapshots",
       .type = PropertyType::Bool,
       .key_class = KeyClass::Debug,
       .default_value = false,
       .help = "Sends the sheet before and after each stage from the snapshots pin."},
  };
}

/// Names follow unpaper's, where some have no prefix before cleaning.
Specs reshaping_properties(const std::string& when) {
  const std::string prefix = when == "before" ? "pre_" : "post_";
  const std::string sizing = when == "before" ? "" : prefix;
  const std::string suffix = " " + when + " cleaning.";
  return {
      choice(prefix + "rotate", {"0", "90", "-90"}, "Degrees clockwise" + suffix),
      direction(prefix + "mirror", "none", "Mirrors the sheet" + suffix),
      numbers(prefix + "shift", {0}, -kFar, "Moves the sheet right and down" + suffix),
      numbers(sizing + "stretch", {-1}, -1, "Resamples to this width and height" + suffix),
      real(sizing + "zoom", 1, 1e-6, 1e6, "Resamples by this factor" + suffix),
      numbers(sizing + "size", {-1}, -1, "Fits to this size, keeping the aspect," + suffix),
  };
}

Specs erasing_properties() {
  return {
      rects("pre_masks", "Areas to keep before cleaning."),
      rects("masks", "Areas to keep, deskew and centre when mask_scan is skipped."),
      rects("pre_wipes", "Areas to erase before the filters."),
      rects("wipes", "Areas to erase after centring."),
      rects("post_wipes", "Areas to erase after aligning."),
      numbers("middle_wipe", {0}, -kFar, "Pixels to erase left and right of a double's centre."),
      numbers("pre_border", {0}, -kFar, "Left, top, right, bottom to erase before the filters."),
      numbers("border", {0}, -kFar, "Left, top, right, bottom to erase after centring."),
      numbers("post_border", {0}, -kFar, "Left, top, right, bottom to erase after aligning."),
  };
}

Specs filter_properties() {
  return {
      direction("black_filter_direction", "both", "How the window moves."),
      numbers("black_filter_size", {20}, 0, "The window's length along its way."),
      numbers("black_filter_depth", {500}, 0, "The window's breadth."),
      numbers("black_filter_step", {5}, 0, "How far the window moves at a time."),
      real("black_filter_threshold", 0.95, 0, kBeyondAll, "A window this dark starts a fill."),
      rects("black_filter_exclude", "Areas that start no fill; else the middle of each page."),
      whole("black_filter_intensity", 20, 0, kFar, "A fill jumps gaps shorter than this."),
      whole("noise_filter_intensity", 4, -kFar, 1000,
            "Specks of up to this many pixels are erased."),
      numbers("blur_filter_size", {100}, 1, "The size of a block."),
      numbers("blur_filter_step", {50}, 0, "The offset of the blocks that are counted."),
      real("blur_filter_intensity", 0.01, -kFar, kFar, "A block with this share of ink is erased."),
      numbers("gray_filter_size", {50}, 1, "The size of a window."),
      numbers("gray_filter_step", {20}, 1, "The distance between windows."),
      real("gray_filter_threshold", 0.5, 0, kBeyondAll,
           "A lighter window with no black is erased."),
  };
}

Specs scan_properties() {
  return {
      numbers("mask_scan_points", {}, -kFar, "x and y of each start; else each page's centre."),
      direction("mask_scan_direction", "horizontal", "How the bar moves."),
      numbers("mask_scan_size", {50}, 0, "The bar's thickness. A gap this wide ends a mask."),
      numbers("mask_scan_depth", {-1}, -1, "The bar's length; -1 is the whole sheet."),
      numbers("mask_scan_step", {5}, 0, "How far the bar moves at a time."),
      numbers("mask_scan_threshold", {0.1}, -kFar, "The bar stops below this share of its mean."),
      numbers("mask_scan_minimum", {100}, -kFar, "A smaller mask is replaced by the largest."),
      numbers("mask_scan_maximum", {-1}, -1, "The largest mask; -1 follows the layout."),
      text("deskew_edges", "left,right", "Which of left, top, right and bottom are measured."),
      whole("deskew_size", 1500, -1, kFar, "The probing line's length; -1 is the whole edge."),
      real("deskew_depth", 0.5, -kBeyondAll, kBeyondAll,
           "How much darkness a line passes before it stops."),
      real("deskew_range", 5, 0, 85, "The largest angle tried, in degrees."),
      real("deskew_step", 0.1, 0.001, 85, "Degrees between the angles tried."),
      real("deskew_deviation", 1, -kFar, kFar,
           "Edges that disagree by more degrees stop deskewing."),
      direction("border_scan_direction", "vertical", "Which margins are looked for."),
      numbers("border_scan_size", {5}, 0, "The bar's thickness, less one."),
      numbers("border_scan_step", {5}, 0, "How far the bar moves at a time."),
      numbers("border_scan_threshold", {5}, -kFar, "Black pixels that stop the bar."),
      text("border_align", "", "Which of left, top, right and bottom the content is moved to."),
      numbers("border_margin", {0}, -kFar, "The distance from the sides aligned to."),
  };
}

}  // namespace

std::vector<PropertySpec> clean_properties() {
  Specs all;
  for (Specs group :
       {sheet_properties(), reshaping_properties("before"), reshaping_properties("after"),
        erasing_properties(), filter_properties(), scan_properties()}) {
    std::ranges::move(group, std::back_inserter(all));
  }
  return all;
}

}  // namespace framelane::scan
