// unpaper's blur filter, which erases blocks that have little ink in and around them. Its
// irregularities are kept, since they decide which pixels go.
#include <algorithm>
#include <array>

#include "modules/scan/sheet/cell_choice.h"
#include "modules/scan/sheet/stages.h"

namespace framelane::scan {
namespace {

class Blocks {
 public:
  explicit Blocks(const Sheet& sheet)
      : size_{sheet.settings.blur_filter.size[kAcross], sheet.settings.blur_filter.size[kDown]},
        offset_(sheet.settings.blur_filter.step[kDown]),
        columns_(sheet.pixels.width / size_.width),
        rows_(sheet.pixels.height < size_.height
                  ? 0
                  : (sheet.pixels.height - size_.height) / size_.width + 1) {}

  int columns() const { return columns_; }
  int rows() const { return rows_; }
  int64_t area() const { return int64_t{size_.width} * size_.height; }

  /// The top of a row advances by a block's width, and its bottom by the height.
  Rect block(int row, int column) const {
    const int64_t bottom = std::min<int64_t>(int64_t{row + 1} * size_.height - 1, kBeyondAnySheet);
    return {column * size_.width, row * size_.width, (column + 1) * size_.width - 1,
            static_cast<int>(bottom)};
  }

  /// What is counted for the block below this one.
  Rect counted_below(int row, int column) const {
    Rect area = block(row, column);
    area.top += offset_;
    area.bottom += size_.height;
    return area;
  }

  /// Whether erasing in `row` changes what is counted for the rows after the next.
  bool reaches_next(int row) const { return block(row, 0).bottom >= counted_below(row + 1, 0).top; }

 private:
  static constexpr int kBeyondAnySheet = 1 << 28;

  Size size_;
  int offset_;
  int columns_;
  int rows_;
};

/// Ink counts of three rows of blocks, each with a column more at either end. The rows take turns,
/// and the count of column 0 is not renewed when they do.
class Neighbourhood {
 public:
  explicit Neighbourhood(const Blocks& blocks) : blocks_(blocks) {
    rows_.fill(std::vector<int64_t>(blocks.columns() + 2));
  }

  void count_first_row(Tally& ink) {
    for (int column = 0; column < blocks_.columns(); ++column) {
      at(0, column) = ink.sum(blocks_.block(0, column));
    }
    at(0, -1) = at(0, blocks_.columns() - 1) = blocks_.area();
  }

  void count_below(int row, Tally& ink) {
    at(row + 1, -1) = ink.sum(blocks_.counted_below(row, 0));
    for (int column = 1; column <= blocks_.columns(); ++column) {
      at(row + 1, column) = ink.sum(blocks_.counted_below(row, column));
    }
  }

  /// An erased block counts as full from then on.
  bool erases(int row, int column, float intensity) {
    const int64_t most =
        std::max({at(row, column), at(row - 1, column - 1), at(row - 1, column + 1),
                  at(row + 1, column - 1), at(row + 1, column + 1)});
    if (static_cast<float>(most) / static_cast<float>(blocks_.area()) > intensity) return false;
    at(row, column) = blocks_.area();
    return true;
  }

 private:
  int64_t& at(int row, int column) { return rows_[(row + 3) % 3][column + 1]; }

  const Blocks& blocks_;
  std::array<std::vector<int64_t>, 3> rows_;
};

}  // namespace

Task filter_sparse_blocks(Sheet& sheet) {
  const Blocks blocks(sheet);
  if (blocks.columns() == 0) co_return;
  Neighbourhood counts(blocks);
  // Square blocks need one round. Tall ones overlap, and are measured a row at a time.
  for (int first = 0, end = 0; first < blocks.rows(); first = end) {
    Cells cells(sheet.pixels.size());
    do {
      for (int column = 0; column <= blocks.columns(); ++column) {
        cells.include(blocks.block(end, column));
        cells.include(blocks.counted_below(end, column));
      }
    } while (++end < blocks.rows() && !blocks.reaches_next(end - 1));
    Tally ink(sheet, cells, {.count_up_to = sheet.settings.white_level});
    co_await sheet.measured();

    if (first == 0) counts.count_first_row(ink);
    CellChoice choice(cells);
    for (int row = first; row < end; ++row) {
      counts.count_below(row, ink);
      for (int column = 0; column < blocks.columns(); ++column) {
        if (counts.erases(row, column, sheet.settings.blur_filter.intensity)) {
          choice.add(blocks.block(row, column));
        }
      }
    }
    choice.whiten(sheet);
  }
}

}  // namespace framelane::scan
