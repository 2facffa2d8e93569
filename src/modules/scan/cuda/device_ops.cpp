#include "modules/scan/cuda/device_ops.h"

#include <fmt/core.h>

#include <algorithm>

#include "modules/scan/cuda/workspace.h"
#include "modules/scan/sheet/source_walk.h"

namespace framelane::scan::device {
namespace {

// What crosses the bus, as `--stats` names it.
constexpr std::string_view kTablesUp = "table_upload_bytes";
constexpr std::string_view kMeasurementsDown = "measurement_download_bytes";
constexpr std::string_view kBitsUp = "bit_plane_upload_bytes";
constexpr std::string_view kBitsDown = "bit_plane_download_bytes";

/// Of the noise filter, with the whole device. Even noisy pages then leave little to SettleRest.
constexpr Word kSettlingRounds = 4;

bool is_empty(const Raster& raster) { return raster.bounds().empty(); }

Rect area_under(const Grid& grid) {
  return {grid.xs.front(), grid.ys.front(), grid.xs.back() - 1, grid.ys.back() - 1};
}

/// For each position from the first cut to just before the last.
std::vector<int> cell_of_each(const std::vector<int>& cuts) {
  std::vector<int> cells;
  cells.reserve(cuts.back() - cuts.front());
  for (int cell = 0; cell + 1 < std::ssize(cuts); ++cell) {
    cells.resize(cuts[cell + 1] - cuts.front(), cell);
  }
  return cells;
}

std::vector<Band> bands_between(const std::vector<int>& cuts) {
  std::vector<Band> bands;
  for (int cell = 0; cell + 1 < std::ssize(cuts); ++cell) {
    for (int top = cuts[cell]; top < cuts[cell + 1]; top += Band::kMostRows) {
      bands.push_back({top - cuts.front(), std::min(Band::kMostRows, cuts[cell + 1] - top), cell});
    }
  }
  return bands;
}

class DeviceOps final : public PixelOps {
 public:
  explicit DeviceOps(Launcher launcher) : workspace_(std::move(launcher)) {}

  void attach(StepContext& context) override { workspace_.attach(context); }
  bool is_asynchronous() const override { return true; }

  Payload create(Size size, int channels) override {
    const PixelFormat pixels = channels == 1 ? PixelFormat::Gray : PixelFormat::Rgb;
    return workspace_.create({pixels, size.width, size.height});
  }

  /// The engine holds a device step's inputs too, so the step is never their sole owner.
  Payload take_over(const Frame& /*image*/) override { return {}; }

  Payload sendable(const Payload& image) override {
    workspace_.mark_ready(image);
    return image;
  }

  void fill(Raster target, Color color) override { paint(Fill{{target}, color}); }
  void copy(Raster source, Raster target) override { paint(Copy{{target}, source}); }

  void threshold(Raster source, Raster target, int limit) override {
    paint(Threshold{{target}, source, limit});
  }

  void reorient(Raster source, Raster target, Orientation orientation) override {
    if (is_empty(source)) return;
    const auto [origin, across, down] = walk_for(source, orientation);
    paint(Reorient{{target}, origin, across, down});
  }

  void warp(const WarpSource& source, const Warp& warp, Raster target, Point corner) override {
    paint(Resample{{target}, source, warp, corner});
  }

  std::span<const uint32_t> tally(Raster source, const Grid& grid, Measure measure) override {
    if (is_empty(source)) return {};
    const std::vector<Band> bands = bands_between(grid.ys);
    const auto [cell_of_column, band_table, sums] = workspace_.upload(
        kTablesUp, cell_of_each(grid.xs), bands, std::vector<Word>(grid.cell_count()));
    workspace_.launch(Tally{.source = source.part(area_under(grid)),
                            .cell_of_column = cell_of_column,
                            .bands = band_table,
                            .sums = sums,
                            .cells_across = grid.columns(),
                            .band_count = static_cast<int>(bands.size()),
                            .tone = measure.tone,
                            .counts = measure.counts(),
                            .count_up_to = measure.count_up_to});
    return workspace_.download(kMeasurementsDown, sums, grid.cell_count());
  }

  void whiten_cells(Raster target, const Grid& grid, std::span<const uint8_t> chosen) override {
    if (is_empty(target)) return;
    const auto [columns, rows, choices] =
        workspace_.upload(kTablesUp, cell_of_each(grid.xs), cell_of_each(grid.ys), chosen);
    paint(WhitenCells{{target.part(area_under(grid))}, columns, rows, choices, grid.columns()});
  }

  BitPlane find_black(Raster source, int limit) override {
    if (is_empty(source)) return {};
    BitPlane plane = mark(source, Tone::Mean, limit);
    plane.words = workspace_.download(kBitsDown, plane.words, plane.word_count()).data();
    return plane;
  }

  void whiten_marked(Raster target, const BitPlane& marks, Rect area) override {
    area = overlap(area, target.bounds());
    if (area.empty()) return;
    const auto [rows] = workspace_.upload(
        kBitsUp, std::span<const uint64_t>(marks.row(area.top), marks.row(area.bottom + 1)));
    paint(WhitenMarked{
        {target.part(area)}, reinterpret_cast<const Byte*>(rows), row_bytes(marks), area.left});
  }

  void remove_noise(Raster target, int white, int intensity) override {
    if (is_empty(target) || intensity < 1) return;
    const NoiseKernel noise = prepare_noise(target, white, intensity);
    workspace_.launch(FindSuspects{noise});
    for (Word round = 0; round < kSettlingRounds; ++round) {
      workspace_.launch(SettleTiles{noise, round});
    }
    workspace_.launch(SettleRest{noise, kSettlingRounds});
    workspace_.launch(WhitenClaimed{noise});
  }

  std::span<const int> score_edges(Raster sheet, Rect mask,
                                   std::span<const EdgeProbe> probes) override {
    if (is_empty(sheet) || probes.empty()) return {};
    const auto [probe_table] = workspace_.upload(kTablesUp, probes);
    int* scores = workspace_.scratch<int>(probes.size());
    workspace_.launch(ScoreEdges{.sheet = sheet,
                                 .inside = overlap(mask, sheet.bounds()),
                                 .probes = probe_table,
                                 .scores = scores,
                                 .probe_count = static_cast<int>(probes.size())});
    return workspace_.download(kMeasurementsDown, scores, probes.size());
  }

 private:
  static long long row_bytes(const BitPlane& plane) { return plane.words_per_row() * 8LL; }

  template <class Painting>
  void paint(const Painting& kernel) {
    if (!is_empty(kernel.target)) workspace_.launch(kernel);
  }

  /// The result's words are in device memory.
  BitPlane mark(Raster source, Tone tone, int limit) {
    BitPlane plane{.width = source.width, .height = source.height};
    plane.words = workspace_.scratch<uint64_t>(plane.word_count());
    workspace_.launch(
        MarkPixels{source, reinterpret_cast<Byte*>(plane.words), row_bytes(plane), tone, limit});
    return plane;
  }

  NoiseKernel prepare_noise(Raster target, int white, int intensity) {
    const size_t pixel_count = size_t{1} * target.width * target.height;
    if (pixel_count > kUnclaimed) {
      throw Error("E740",
                  fmt::format("the sheet has {} pixels; the noise filter takes at most {} on a GPU",
                              pixel_count, kUnclaimed),
                  "use --device cpu");
    }
    const BitPlane dark = mark(target, Tone::Lowest, white - 1);
    const size_t square_count = size_t{1} * pieces(target.width, 2) * pieces(target.height, 2);
    NoiseKernel noise{{.pixels = target,
                       .white = white,
                       .intensity = intensity,
                       .words_per_row = dark.words_per_row() * 2LL,
                       .dark = reinterpret_cast<const Word*>(dark.words),
                       .suspects = workspace_.scratch<Word>(dark.word_count() * 2),
                       .claims = workspace_.scratch<Word>(square_count),
                       .reach = workspace_.scratch<unsigned short>(pixel_count)}};
    noise.due = workspace_.scratch<Word>(size_t{1} * noise.tiles().width * noise.tiles().height);
    return noise;
  }

  Workspace workspace_;
};

}  // namespace

std::unique_ptr<PixelOps> make_device_ops(Launcher launcher) {
  return std::make_unique<DeviceOps>(std::move(launcher));
}

}  // namespace framelane::scan::device
