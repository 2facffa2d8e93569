#include "modules/scan/sheet/settings.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::scan {
namespace {

constexpr std::array<std::string_view, kStageCount> kStageNames{
    "all",         "black_filter", "noise_filter", "blur_filter", "gray_filter", "mask_scan",
    "mask_center", "deskew",       "wipe",         "border",      "border_scan", "border_align"};
constexpr std::array<std::string_view, 4> kSideNames{"left", "top", "right", "bottom"};
constexpr size_t kMostAreas = 1000;

[[noreturn]] void refuse(std::string_view property, std::string_view given,
                         std::string_view expected) {
  throw Error("E206", fmt::format("'{}' has {}; expected {}", property, given, expected),
              "see: framelane describe ScanClean");
}

NumberList read_list(std::string_view text, std::string_view property) {
  if (const auto list = NumberList::parse(text)) return *list;
  refuse(property, fmt::format("'{}'", text), NumberList::kExpected);
}

size_t position_among(std::span<const std::string_view> names, std::string_view name,
                      std::string_view property) {
  const auto found = std::ranges::find(names, name);
  if (found != names.end()) return found - names.begin();
  refuse(property, fmt::format("'{}'", name), fmt::format("one of {}", fmt::join(names, ", ")));
}

class Reader {
 public:
  explicit Reader(const Properties& properties) : properties_(properties) {}

  int whole(const std::string& name) const { return static_cast<int>(properties_.integer(name)); }
  float real(const std::string& name) const { return static_cast<float>(properties_.number(name)); }
  /// The product is rounded to a float first.
  int level(const std::string& name) const {
    return static_cast<int>(static_cast<float>(kWhiteLevel) * real(name));
  }

  template <class Enum>
  Enum choice(const std::string& name, std::initializer_list<std::string_view> names) const {
    return static_cast<Enum>(position_among(names, properties_.text(name), name));
  }

  /// One number stands for all.
  template <class T, size_t kCount>
  std::array<T, kCount> several(const std::string& name) const {
    const std::vector<double>& given = numbers<T>(name);
    if (given.size() != 1 && given.size() != kCount) {
      refuse(name, fmt::format("{} numbers", given.size()), fmt::format("1 or {}", kCount));
    }
    std::array<T, kCount> values{};
    for (size_t at = 0; at < kCount; ++at) values[at] = static_cast<T>(given[at % given.size()]);
    return values;
  }

  PerAxis<int> pair(const std::string& name) const { return several<int, 2>(name); }
  Size size(const std::string& name) const { return {pair(name)[kAcross], pair(name)[kDown]}; }

  PerAxis<bool> direction(const std::string& name) const {
    const std::string& text = properties_.text(name);
    return {text == "horizontal" || text == "both", text == "vertical" || text == "both"};
  }

  /// A length that may be 0 only in a direction that is not scanned.
  PerAxis<int> scan_length(const std::string& name, PerAxis<bool> scanned) const {
    const PerAxis<int> lengths = pair(name);
    for (const int axis : {kAcross, kDown}) {
      if (scanned[axis] && lengths[axis] == 0) {
        refuse(name, "0", "at least 1 in a direction that is scanned");
      }
    }
    return lengths;
  }

  PerSide<bool> sides(const std::string& name) const {
    PerSide<bool> named{};
    for (const std::string_view side : split_list(properties_.text(name), ", ")) {
      named[position_among(kSideNames, side, name)] = true;
    }
    return named;
  }

  std::vector<Rect> rects(const std::string& name) const {
    std::vector<Rect> rects;
    for (const auto& box : groups<4>(name)) rects.push_back({box[0], box[1], box[2], box[3]});
    return rects;
  }

  std::vector<Point> points(const std::string& name) const {
    std::vector<Point> points;
    for (const auto& pair : groups<2>(name)) points.push_back({pair[0], pair[1]});
    return points;
  }

 private:
  template <class T>
  const std::vector<double>& numbers(const std::string& name) const {
    const std::vector<double>& given = properties_.numbers(name);
    for (const double number : given) {
      if (std::is_integral_v<T> && number != std::trunc(number)) {
        refuse(name, fmt::format("{}", number), "whole pixels");
      }
    }
    return given;
  }

  template <size_t kCount>
  std::vector<std::array<int, kCount>> groups(const std::string& name) const {
    const std::vector<double>& given = numbers<int>(name);
    if (given.size() % kCount != 0 || given.size() > kCount * kMostAreas) {
      refuse(name, fmt::format("{} numbers", given.size()),
             fmt::format("up to {} groups of {}", kMostAreas, kCount));
    }
    std::vector<std::array<int, kCount>> groups(given.size() / kCount);
    for (size_t at = 0; at < given.size(); ++at) {
      groups[at / kCount][at % kCount] = static_cast<int>(given[at]);
    }
    return groups;
  }

  const Properties& properties_;
};

std::array<NumberList, kStageCount> read_skips(std::string_view text) {
  std::array<NumberList, kStageCount> skipped;
  for (const std::string_view entry : split_list(text, " ")) {
    const size_t colon = entry.find(':');
    skipped[position_among(kStageNames, entry.substr(0, colon), "skip")].append(
        colon == std::string_view::npos ? NumberList::everything()
                                        : read_list(entry.substr(colon + 1), "skip"));
  }
  return skipped;
}

Reshaping read_reshaping(const Reader& read, const std::string& prefix, const std::string& sizing) {
  constexpr std::array kDegrees{0, 90, -90};
  const auto [right, down] = read.pair(prefix + "shift");
  return {.rotation = kDegrees.at(read.choice<size_t>(prefix + "rotate", {"0", "90", "-90"})),
          .mirror = read.direction(prefix + "mirror"),
          .shift = {right, down},
          .stretch = read.size(sizing + "stretch"),
          .zoom = read.real(sizing + "zoom"),
          .size = read.size(sizing + "size")};
}

Erasing read_erasing(const Reader& read, const std::string& prefix) {
  return {read.rects(prefix + "wipes"), read.several<int, 4>(prefix + "border")};
}

void read_filters(const Reader& read, Settings& settings) {
  const PerAxis<bool> black = read.direction("black_filter_direction");
  settings.black_filter = {.direction = black,
                           .size = read.scan_length("black_filter_size", black),
                           .depth = read.scan_length("black_filter_depth", black),
                           .step = read.scan_length("black_filter_step", black),
                           .darkness = read.level("black_filter_threshold"),
                           .exclusions = read.rects("black_filter_exclude"),
                           .intensity = read.whole("black_filter_intensity")};
  settings.noise_intensity = read.whole("noise_filter_intensity");
  settings.blur_filter = {.size = read.pair("blur_filter_size"),
                          .step = read.pair("blur_filter_step"),
                          .intensity = read.real("blur_filter_intensity")};
  settings.gray_filter = {.size = read.pair("gray_filter_size"),
                          .step = read.pair("gray_filter_step"),
                          .darkness = read.level("gray_filter_threshold")};
}

void read_scans(const Reader& read, Settings& settings) {
  const PerAxis<bool> masks = read.direction("mask_scan_direction");
  const PerAxis<bool> borders = read.direction("border_scan_direction");
  settings.mask_scan = {.points = read.points("mask_scan_points"),
                        .direction = masks,
                        .size = read.pair("mask_scan_size"),
                        .depth = read.pair("mask_scan_depth"),
                        .step = read.scan_length("mask_scan_step", masks),
                        .threshold = read.several<float, 2>("mask_scan_threshold"),
                        .minimum = read.pair("mask_scan_minimum"),
                        .maximum = read.pair("mask_scan_maximum")};
  settings.deskew = {.edges = read.sides("deskew_edges"),
                     .size = read.whole("deskew_size"),
                     .depth = read.real("deskew_depth"),
                     .range = read.real("deskew_range"),
                     .step = read.real("deskew_step"),
                     .deviation = read.real("deskew_deviation")};
  settings.border_scan = {.direction = borders,
                          .size = read.pair("border_scan_size"),
                          .step = read.scan_length("border_scan_step", borders),
                          .threshold = read.pair("border_scan_threshold"),
                          .align = read.sides("border_align"),
                          .margin = read.pair("border_margin")};
}

}  // namespace

Settings read_settings(const Properties& properties) {
  const Reader read(properties);
  const int color = read.whole("mask_color");
  Settings settings{
      .layout = read.choice<Layout>("layout", {"single", "double", "none"}),
      .input_pages = read.whole("input_pages"),
      .output_pages = read.whole("output_pages"),
      .blank_pages = read_list(properties.text("blank_pages"), "blank_pages"),
      .skipped_sheets = read_skips(properties.text("skip")),
      .output_type = read.choice<OutputType>("output_type", {"input", "bilevel", "gray", "color"}),
      .sheet_size = read.size("sheet_size"),
      .max_pixels = properties.integer("max_pixels"),
      .background = gray(properties.text("background") == "white" ? kWhiteLevel : 0),
      .mask_color = {{Byte(color >> 16), Byte(color >> 8), Byte(color)}},
      .interpolation = read.choice<Interpolation>("interpolation", {"nearest", "linear", "cubic"}),
      .black_level = static_cast<int>(kWhiteLevel * (1.0 - read.real("black_threshold"))),
      .white_level = read.level("white_threshold"),
      .snapshots = properties.flag("snapshots"),
      .pre = read_reshaping(read, "pre_", ""),
      .post = read_reshaping(read, "post_", "post_"),
      .pre_masks = read.rects("pre_masks"),
      .masks = read.rects("masks"),
      .pre_erasing = read_erasing(read, "pre_"),
      .erasing = read_erasing(read, ""),
      .post_erasing = read_erasing(read, "post_"),
      .middle_wipe = read.pair("middle_wipe")};
  read_filters(read, settings);
  read_scans(read, settings);
  return settings;
}

}  // namespace framelane::scan
