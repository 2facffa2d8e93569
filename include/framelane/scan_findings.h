#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace framelane {

/// What ScanClean found on a sheet. It is attached to each page that comes of the sheet.
struct ScanFindings {
  static constexpr std::string_view kAttachmentName = "scan-findings";

  /// Left, top, right and bottom pixels, inclusive. A mask may reach off the sheet.
  using Box = std::array<int, 4>;

  struct MaskScan {
    std::array<int, 2> point{};
    Box mask{};
    bool out_of_range = false;  ///< Too small or too large, so the largest allowed was taken.
  };

  struct Skew {
    Box mask{};
    /// In radians, at the left, top, right and bottom edge; unset where it was not measured.
    std::array<std::optional<float>, 4> edges;
    float mean = 0;
    float deviation = 0;
    bool edges_disagree = false;  ///< The mask is then left as it is.
  };

  struct Move {
    Box from{};
    std::array<int, 2> to{};  ///< Of the top left corner.
    bool done = false;        ///< False if it would not have fitted on the sheet.
  };

  uint64_t sheet = 0;  ///< Its place in the stream, from 1.
  int page = 0;        ///< Which of the sheet's output pages this is, from 0.
  int width = 0;       ///< Of the sheet while it was cleaned. All positions refer to that.
  int height = 0;

  std::vector<Box> black_areas;  ///< The windows from which the black filter erased something.
  std::vector<MaskScan> masks_before_gray_filter;
  std::vector<MaskScan> masks_before_deskew;
  std::vector<Skew> skews;
  std::vector<MaskScan> masks_before_centering;
  std::vector<Move> centerings;
  std::vector<Box> border_frames;  ///< Where the border scan looked.
  std::vector<Box> contents;       ///< What it found inside each frame.
  std::vector<Move> alignments;
};

}  // namespace framelane
