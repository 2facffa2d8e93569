// ScanClean's properties, in the form that the stages read.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "core/number_list.h"
#include "framelane/properties.h"
#include "modules/scan/sheet/pixel_ops.h"

namespace framelane::scan {

/// The axes are numbered, so that a stage is written once for both.
inline constexpr int kAcross = 0;
inline constexpr int kDown = 1;

template <class T>
using PerAxis = std::array<T, 2>;

/// Left, top, right, bottom: side `s` ends the axis `s % 2`.
template <class T>
using PerSide = std::array<T, 4>;

/// What `skip` can name. All stands for every other.
enum class Stage {
  All,
  BlackFilter,
  NoiseFilter,
  BlurFilter,
  GrayFilter,
  MaskScan,
  MaskCenter,
  Deskew,
  Wipe,
  Border,
  BorderScan,
  BorderAlign,
};

inline constexpr int kStageCount = static_cast<int>(Stage::BorderAlign) + 1;

enum class Layout { Single, Double, None };
enum class OutputType { AsInput, Bilevel, Gray, Color };

/// Done to the sheet before cleaning, or after. A side of -1 is left as it is.
struct Reshaping {
  int rotation = 0;
  PerAxis<bool> mirror{};
  Point shift;
  Size stretch{-1, -1};
  float zoom = 1;
  Size size{-1, -1};
};

struct Erasing {
  std::vector<Rect> wipes;
  PerSide<int> border{};
};

struct BlackFilterSettings {
  PerAxis<bool> direction{};
  PerAxis<int> size{};
  PerAxis<int> depth{};
  PerAxis<int> step{};
  int darkness = 0;  ///< The least mean of 255 - Tone::Highest that triggers a fill.
  std::vector<Rect> exclusions;
  int intensity = 0;
};

struct BlurFilterSettings {
  PerAxis<int> size{};
  PerAxis<int> step{};
  float intensity = 0;
};

struct GrayFilterSettings {
  PerAxis<int> size{};
  PerAxis<int> step{};
  int darkness = 0;  ///< A window that is whitened has a mean of 255 - Tone::Lowest below this.
};

struct MaskScanSettings {
  std::vector<Point> points;
  PerAxis<bool> direction{};
  PerAxis<int> size{};
  PerAxis<int> depth{};
  PerAxis<int> step{};
  PerAxis<float> threshold{};
  PerAxis<int> minimum{};
  PerAxis<int> maximum{};
};

struct DeskewSettings {
  PerSide<bool> edges{};
  int size = 0;
  float depth = 0;
  float range = 0;  ///< In degrees, as are the next two.
  float step = 0;
  float deviation = 0;
};

struct BorderScanSettings {
  PerAxis<bool> direction{};
  PerAxis<int> size{};
  PerAxis<int> step{};
  PerAxis<int> threshold{};
  PerSide<bool> align{};
  PerAxis<int> margin{};
};

struct Settings {
  Layout layout = Layout::Single;
  int input_pages = 1;
  int output_pages = 1;
  NumberList blank_pages;
  std::array<NumberList, kStageCount> skipped_sheets;
  OutputType output_type = OutputType::AsInput;
  Size sheet_size{-1, -1};
  int64_t max_pixels = 0;
  Color background{};
  Color mask_color{};
  Interpolation interpolation = Interpolation::Cubic;
  int black_level = 0;  ///< Tone::Mean up to this is black.
  int white_level = 0;
  bool snapshots = false;

  Reshaping pre;
  Reshaping post;
  std::vector<Rect> pre_masks;
  std::vector<Rect> masks;
  Erasing pre_erasing;
  Erasing erasing;
  Erasing post_erasing;
  PerAxis<int> middle_wipe{};

  BlackFilterSettings black_filter;
  int noise_intensity = 0;
  BlurFilterSettings blur_filter;
  GrayFilterSettings gray_filter;
  MaskScanSettings mask_scan;
  DeskewSettings deskew;
  BorderScanSettings border_scan;
};

std::vector<PropertySpec> clean_properties();
/// `properties` are complete. Throws Error for a list of the wrong length or a bad name in one.
Settings read_settings(const Properties& properties);

}  // namespace framelane::scan
