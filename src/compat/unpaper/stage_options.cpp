#include <algorithm>

#include "compat/unpaper/option_table.h"

namespace framelane::unpaper {
namespace {

using Numbers = std::vector<double>;

/// What a value may depend on: the options before it.
struct Earlier {
  int64_t dpi;
  Numbers numbers;  ///< The property's value so far, if it is a list.
};

using Reader = std::function<Value(const Use&, const Earlier&)>;

Action sets(const char* property, Reader read) {
  return [property, read = std::move(read)](Options& options, const Use& use) {
    Setting& setting = options.settings[property];
    const auto* numbers = std::get_if<Numbers>(&setting.value);
    const Earlier earlier{options.dpi.value_or(kDefaultDpi), numbers ? *numbers : Numbers()};
    setting = {read(use, earlier), use.to_string()};
  };
}

template <class Parse>
Action simple(const char* property, Parse parse) {
  return sets(property, [=](const Use& use, const Earlier&) { return parse(use.value); });
}

Action integer(const char* property) { return simple(property, parse_integer); }
Action real(const char* property) { return simple(property, parse_real); }
Action directions(const char* property) { return simple(property, parse_directions); }
Action edges(const char* property) { return simple(property, parse_edges); }

Action choice(const char* property, const char* choices) {
  return sets(property,
              [=](const Use& use, const Earlier&) { return require_choice(use, choices); });
}

Action size(const char* property) {
  return [property](Options& options, const Use& use) {
    const int64_t dpi = options.dpi.value_or(kDefaultDpi);
    options.settings[property] = {parse_size(use.value, dpi), use.to_string(),
                                  is_physical_size(use.value) ? dpi : 0};
  };
}

/// A second value that is missing or -1 repeats the first.
Numbers as_pair(const Numbers& given) {
  return {given.front(), given.back() == -1 ? given.front() : given.back()};
}

Action pair(const char* property) {
  return sets(property, [](const Use& use, const Earlier& earlier) {
    return as_pair(parse_pixels(use.value, 2, earlier.dpi));
  });
}

Action real_pair(const char* property) {
  return simple(property, [](std::string_view text) { return as_pair(parse_reals(text)); });
}

/// Values that are left out keep what they were.
Action leading(const char* property, const Numbers& initial) {
  return sets(property, [=](const Use& use, const Earlier& earlier) {
    Numbers all = earlier.numbers.empty() ? initial : earlier.numbers;
    std::ranges::copy(parse_pixels(use.value, all.size(), earlier.dpi), all.begin());
    return all;
  });
}

Action sides(const char* property) { return leading(property, {0, 0, 0, 0}); }

/// Each use adds `count` values. Those that are left out are -1.
Action repeated(const char* property, size_t count) {
  return sets(property, [=](const Use& use, const Earlier& earlier) {
    Numbers all = earlier.numbers;
    std::ranges::copy(parse_pixels(use.value, count, earlier.dpi), std::back_inserter(all));
    all.resize(earlier.numbers.size() + count, -1);
    return all;
  });
}

Action rects(const char* property) { return repeated(property, 4); }

Action rotation(const char* property) {
  return [=](Options& options, const Use& use) {
    const int64_t degrees = parse_integer(use.value);
    const bool is_known = degrees == 0 || std::abs(degrees) == 90;
    if (!is_known) warn_of_ignored_value(options, use, "90 or -90", "0");
    options.settings[property] = {std::to_string(is_known ? degrees : 0), use.to_string()};
  };
}

void set_interpolation(Options& options, const Use& use) {
  const bool is_known = use.value == "nearest" || use.value == "linear" || use.value == "cubic";
  if (!is_known) warn_of_ignored_value(options, use, "nearest, linear or cubic", "cubic");
  options.settings["interpolation"] = {std::string(is_known ? use.value : "cubic"),
                                       use.to_string()};
}

void set_type(Options& options, const Use& use) {
  if (set_pnm_type(options, use)) return;
  warn_of_ignored_value(options, use, "pbm, pgm or ppm", "the type so far");
}

/// unpaper looks at the low 24 bits only.
int64_t parse_color(std::string_view text) { return parse_integer(text) & 0xFFFFFF; }

Action skips(const char* stage) {
  return [=](Options& options, const Use& use) { options.skipped[stage] = parse_list(use.value); };
}

OptionGroup sheet_options() {
  return {"The sheet",
          {
              {"layout,l", "LAYOUT", "single, double or none (single)",
               choice("layout", "single, double, none")},
              {"type,t", "pbm|pgm|ppm", "Bilevel, grey or colour (as the input)", set_type},
              {"sheet-size,S", "SIZE", "Pad or crop the input to this", size("sheet_size")},
              {"sheet-background", "white|black", "Of padding (white)",
               choice("background", "white, black")},
              {"mask-color,mc", "N", "0xRRGGBB in decimal (16777215)",
               simple("mask_color", parse_color)},
              {"white-threshold,w", "X", "Brighter is white (0.9)", real("white_threshold")},
              {"black-threshold,b", "X", "Darker is black (0.33)", real("black_threshold")},
              {"interpolate", "METHOD", "nearest, linear or cubic (cubic)", set_interpolation},
          }};
}

OptionGroup before_options() {
  return {"Before cleaning",
          {
              {"pre-rotate", "90|-90", "Turn each input clockwise", rotation("pre_rotate")},
              {"pre-mirror,M", "DIRS", "Mirror", directions("pre_mirror")},
              {"pre-shift", "SIZE", "Move right and down", size("pre_shift")},
              {"pre-mask", "RECT", "Keep only this", rects("pre_masks")},
              {"stretch", "SIZE", "Resample to this", size("stretch")},
              {"zoom,z", "X", "Resample by this factor", real("zoom")},
              {"size,s", "SIZE", "Fit to this, keeping the aspect", size("size")},
              {"pre-wipe", "RECT", "Erase this", rects("pre_wipes")},
              {"pre-border", "SIDES", "Erase these margins", sides("pre_border")},
          }};
}

OptionGroup filter_options() {
  return {
      "Filters",
      {
          {"blackfilter-scan-direction,bn", "DIRS", "How the window moves (h,v)",
           directions("black_filter_direction")},
          {"blackfilter-scan-size,bs", "PAIR", "Its length (20)", pair("black_filter_size")},
          {"blackfilter-scan-depth,bd", "PAIR", "Its breadth (500)", pair("black_filter_depth")},
          {"blackfilter-scan-step,bp", "PAIR", "Its step (5)", pair("black_filter_step")},
          {"blackfilter-scan-threshold,bt", "X", "Darkness that starts a fill (0.95)",
           real("black_filter_threshold")},
          {"blackfilter-scan-exclude,bx", "RECT", "Start no fill here",
           rects("black_filter_exclude")},
          {"blackfilter-intensity,bi", "N", "A fill jumps shorter gaps (20)",
           integer("black_filter_intensity")},
          {"noisefilter-intensity,ni", "N", "Largest speck erased (4)",
           integer("noise_filter_intensity")},
          {"blurfilter-size,ls", "PAIR", "Block size (100)", pair("blur_filter_size")},
          {"blurfilter-step,lp", "PAIR", "Block offset (50)", pair("blur_filter_step")},
          {"blurfilter-intensity,li", "X", "Share of ink that is erased (0.01)",
           real("blur_filter_intensity")},
          {"grayfilter-size,gs", "PAIR", "Window size (50)", pair("gray_filter_size")},
          {"grayfilter-step,gp", "PAIR", "Window step (20)", pair("gray_filter_step")},
          {"grayfilter-threshold,gt", "X", "Lighter windows are erased (0.5)",
           real("gray_filter_threshold")},
      }};
}

OptionGroup mask_options() {
  return {"Masks and deskewing",
          {
              {"mask,m", "RECT", "Keep this, with --no-mask-scan", rects("masks")},
              {"mask-scan-point,p", "X,Y", "Start a scan here; may be repeated",
               repeated("mask_scan_points", 2)},
              {"mask-scan-direction,mn", "DIRS", "How the bar moves (h)",
               directions("mask_scan_direction")},
              {"mask-scan-size,ms", "PAIR", "Its thickness (50)", pair("mask_scan_size")},
              {"mask-scan-depth,md", "PAIR", "Its length (-1, the whole sheet)",
               pair("mask_scan_depth")},
              {"mask-scan-step,mp", "PAIR", "Its step (5)", pair("mask_scan_step")},
              {"mask-scan-threshold,mt", "X,Y", "Share of its mean that stops it (0.1)",
               real_pair("mask_scan_threshold")},
              {"mask-scan-minimum,mm", "W,H", "Smallest mask (100,100)",
               leading("mask_scan_minimum", {100, 100})},
              {"mask-scan-maximum,mM", "W,H", "Largest mask (the page)",
               leading("mask_scan_maximum", {-1, -1})},
              {"deskew-scan-direction,dn", "EDGES", "Edges measured (left,right)",
               edges("deskew_edges")},
              {"deskew-scan-size,ds", "N", "The probe's length (1500)", integer("deskew_size")},
              {"deskew-scan-depth,dd", "X", "Darkness that it passes (0.5)", real("deskew_depth")},
              {"deskew-scan-range,dr", "DEGREES", "Largest angle (5)", real("deskew_range")},
              {"deskew-scan-step,dp", "DEGREES", "Between angles (0.1)", real("deskew_step")},
              {"deskew-scan-deviation,dv", "DEGREES", "How far edges may disagree (1)",
               real("deskew_deviation")},
          }};
}

OptionGroup border_options() {
  return {
      "Wipes and borders",
      {
          {"wipe,W", "RECT", "Erase this", rects("wipes")},
          {"middle-wipe,mw", "PAIR", "Erase either side of a double's centre", pair("middle_wipe")},
          {"border,B", "SIDES", "Erase these margins", sides("border")},
          {"border-scan-direction,Bn", "DIRS", "How the bar moves (v)",
           directions("border_scan_direction")},
          {"border-scan-size,Bs", "PAIR", "Its thickness (5)", pair("border_scan_size")},
          {"border-scan-step,Bp", "PAIR", "Its step (5)", pair("border_scan_step")},
          {"border-scan-threshold,Bt", "PAIR", "Black pixels that stop it (5)",
           pair("border_scan_threshold")},
          {"border-align,Ba", "EDGES", "Move the content there (centre)", edges("border_align")},
          {"border-margin,Bm", "SIZE", "At this distance (0)", size("border_margin")},
      }};
}

OptionGroup after_options() {
  return {"After cleaning",
          {
              {"post-wipe", "RECT", "Erase this", rects("post_wipes")},
              {"post-border", "SIDES", "Erase these margins", sides("post_border")},
              {"post-mirror", "DIRS", "Mirror", directions("post_mirror")},
              {"post-shift", "SIZE", "Move right and down", size("post_shift")},
              {"post-rotate", "90|-90", "Turn clockwise", rotation("post_rotate")},
              {"post-stretch", "SIZE", "Resample to this", size("post_stretch")},
              {"post-zoom", "X", "Resample by this factor", real("post_zoom")},
              {"post-size", "SIZE", "Fit to this, keeping the aspect", size("post_size")},
          }};
}

OptionGroup skip_options() {
  return {"Stages to leave out, on all sheets or on those of an attached list",
          {
              {"no-processing", "LIST", "All of them", skips("all")},
              {"n", "[LIST]", "The same", skips("all")},
              {"no-blackfilter", "[=LIST]", "Erasing black areas", skips("black_filter")},
              {"no-noisefilter", "[=LIST]", "Erasing specks", skips("noise_filter")},
              {"no-blurfilter", "[=LIST]", "Erasing sparse blocks", skips("blur_filter")},
              {"no-grayfilter", "[=LIST]", "Erasing grey areas", skips("gray_filter")},
              {"no-mask-scan", "[=LIST]", "Finding the printed area", skips("mask_scan")},
              {"no-mask-center", "[=LIST]", "Centring it", skips("mask_center")},
              {"no-deskew", "[=LIST]", "Straightening it", skips("deskew")},
              {"no-wipe", "[=LIST]", "All wipes", skips("wipe")},
              {"no-border", "[=LIST]", "All given borders", skips("border")},
              {"no-border-scan", "[=LIST]", "Finding the margins", skips("border_scan")},
              {"no-border-align", "[=LIST]", "Moving the content", skips("border_align")},
          }};
}

}  // namespace

std::vector<OptionGroup> stage_options() {
  return {sheet_options(),  before_options(), filter_options(), mask_options(),
          border_options(), after_options(),  skip_options()};
}

}  // namespace framelane::unpaper
