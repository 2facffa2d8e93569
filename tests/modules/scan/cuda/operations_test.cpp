// Each operation on the device against the CPU's, on random rasters.

#include <cmath>

#include "twins.h"

namespace framelane::scan::testing {
namespace {

class DeviceOps : public TwinTest {
 protected:
  /// Rectangles of flat colour, some of them full of noise.
  Twin patchwork(Size size, int channels) {
    const Size piece{pick(5, 60), pick(5, 60)};
    const Color colors[] = {gray(kWhiteLevel), any_color(), gray(0), any_color()};
    return paint(size, channels, [&](int x, int y) {
      const int which = (x / piece.width + 2 * (y / piece.height)) % 5;
      return which == 4 || chance(0.002) ? any_color() : colors[which];
    });
  }

  std::vector<int> any_cuts(int length) {
    const int gaps[] = {1, 5, 10, 50, 500};
    const int gap = gaps[pick(0, 4)];
    const bool is_even = chance(0.5);
    const int end = chance(0.5) ? length : pick(1, length);
    std::vector<int> cuts{chance(0.5) ? 0 : pick(0, end - 1)};
    while (cuts.back() < end) {
      cuts.push_back(std::min(end, cuts.back() + (is_even ? gap : pick(1, gap))));
    }
    return cuts;
  }

  Grid any_grid(Size size) { return {any_cuts(size.width), any_cuts(size.height)}; }

  void expect_equal_warps(const Twin& source, WarpSource picture, const Warp& warp, Size size,
                          Point corner) {
    const Twin target = random_twin(size, source.host.channels);
    picture.pixels = source.host;
    cpu_->warp(picture, warp, target.host, corner);
    picture.pixels = source.device;
    device_->warp(picture, warp, target.device, corner);
    expect_equal(target);
  }

  Interpolation any_interpolation() {
    return chance(0.5) ? Interpolation::Cubic : static_cast<Interpolation>(pick(0, 1));
  }
};

TEST_F(DeviceOps, Fill) {
  for_seeds(60, [&] {
    const Twin target = random_twin(any_size(), any_channels());
    const Rect area = any_part(target.host.size());
    const Color color = any_color();
    cpu_->fill(target.host.part(area), color);
    device_->fill(target.device.part(area), color);
    expect_equal(target);
  });
}

TEST_F(DeviceOps, CopyBetweenAnyChannels) {
  for_seeds(80, [&] {
    const Twin source = random_twin(any_size(), any_channels());
    const Twin target = random_twin(source.host.size(), any_channels());
    cpu_->copy(source.host, target.host);
    device_->copy(source.device, target.device);
    expect_equal(target);
  });
}

TEST_F(DeviceOps, Threshold) {
  for_seeds(40, [&] {
    const Twin source = random_twin(any_size(), any_channels());
    const Twin target = random_twin(source.host.size(), 1);
    const int limit = pick(0, kWhiteLevel);
    cpu_->threshold(source.host, target.host, limit);
    device_->threshold(source.device, target.device, limit);
    expect_equal(target);
  });
}

TEST_F(DeviceOps, Reorient) {
  for_seeds(80, [&] {
    const Size size = any_size();
    const Orientation orientation{chance(0.5), chance(0.5), chance(0.5)};
    const Twin source = random_twin(size, any_channels());
    const Twin target = random_twin(orientation.transpose ? Size{size.height, size.width} : size,
                                    source.host.channels);
    cpu_->reorient(source.host, target.host, orientation);
    device_->reorient(source.device, target.device, orientation);
    expect_equal(target);
  });
}

TEST_F(DeviceOps, RotateAMaskThatMayOverhang) {
  for_seeds(100, [&] {
    const Size size = any_size();
    const Point corner = chance(0.5) ? Point{} : Point{pick(0, 30), pick(0, 30)};
    const Size mask{corner.x + size.width + pick(0, 9), corner.y + size.height + pick(0, 9)};
    const float angle = pick_real(-1, 1) * (chance(0.8) ? 0.09F : 3.2F);
    const Warp rotation{.center_x = static_cast<float>(mask.width) / 2,
                        .center_y = static_cast<float>(mask.height) / 2,
                        .scale_x = std::cos(angle),
                        .scale_y = std::cos(angle),
                        .sine = std::sin(angle),
                        .interpolation = any_interpolation()};
    expect_equal_warps(patchwork(size, any_channels()), {.corner = corner, .size = mask}, rotation,
                       size, corner);
  });
}

TEST_F(DeviceOps, Stretch) {
  for_seeds(100, [&] {
    const Size from = any_size();
    const Size to = any_size();
    const Warp stretch{.scale_x = static_cast<float>(from.width) / static_cast<float>(to.width),
                       .scale_y = static_cast<float>(from.height) / static_cast<float>(to.height),
                       .interpolation = any_interpolation()};
    expect_equal_warps(patchwork(from, any_channels()), {.size = from}, stretch, to, {});
  });
}

TEST_F(DeviceOps, Tally) {
  for_seeds(150, [&] {
    const Twin source = patchwork(any_size(), any_channels());
    const Grid grid = any_grid(source.host.size());
    const int limits[] = {Measure::kDarkness, Measure::kDarkness, 0, pick(1, 254), kWhiteLevel};
    const Measure measure{static_cast<Tone>(pick(0, 2)), limits[pick(0, 4)]};
    expect_equal(device_->tally(source.device, grid, measure),
                 cpu_->tally(source.host, grid, measure));
  });
}

TEST_F(DeviceOps, TallyHoldsTheLargestCell) {
  constexpr int kSide = Grid::kLongestCell;
  const Raster sheet = raster_of(device_->create({kSide, kSide}, 1));
  device_->fill(sheet, gray(0));
  const auto sums = device_->tally(sheet, {{0, kSide}, {0, kSide}}, {});
  context_->wait();
  EXPECT_EQ(sums[0], 255U * kSide * kSide);
}

TEST_F(DeviceOps, WhitenCells) {
  for_seeds(60, [&] {
    const Twin target = random_twin(any_size(), any_channels());
    const Grid grid = any_grid(target.host.size());
    std::vector<uint8_t> chosen(grid.cell_count());
    for (uint8_t& choice : chosen) choice = chance(0.5) ? pick(1, 255) : 0;
    cpu_->whiten_cells(target.host, grid, chosen);
    device_->whiten_cells(target.device, grid, chosen);
    chosen.assign(chosen.size(), 0);  // Arguments need not outlive the call.
    expect_equal(target);
  });
}

TEST_F(DeviceOps, FindBlackAndWhitenMarked) {
  for_seeds(60, [&] {
    const Twin target = patchwork(any_size(), any_channels());
    const int limit = chance(0.1) ? kWhiteLevel : pick(0, 254);
    const BitPlane on_cpu = cpu_->find_black(target.host, limit);
    const BitPlane on_device = device_->find_black(target.device, limit);
    expect_equal(std::span(on_device.words, on_device.word_count()),
                 std::span(on_cpu.words, on_cpu.word_count()));
    EXPECT_EQ(context_->counts["bit_plane_download_bytes"], on_cpu.word_count() * 8);

    const Rect area = any_part(target.host.size());
    cpu_->whiten_marked(target.host, on_cpu, area);
    device_->whiten_marked(target.device, on_device, area);
    std::fill_n(on_device.words, on_device.word_count(), 0);
    expect_equal(target);
  });
}

TEST_F(DeviceOps, ScoreEdges) {
  int scored = 0;
  for_seeds(40, [&] {
    const Size size{pick(1, 500), pick(1, 500)};
    const Rect print = any_part(size);
    const Twin sheet = paint(size, any_channels(), [&](int x, int y) {
      return chance(print.contains(x, y) ? 0.3 : 0.001) ? any_color() : gray(kWhiteLevel);
    });
    const Rect mask{pick(-40, 40), pick(-40, 40), size.width + pick(-40, 40),
                    size.height + pick(-40, 40)};
    std::vector<EdgeProbe> probes(12);
    for (EdgeProbe& probe : probes) {
      const bool on_rows = chance(0.5);
      const int inward = chance(0.5) ? 1 : -1;
      const int start = inward == 1 ? 0 : on_rows ? size.width : size.height;
      probe = {.on_rows = on_rows,
               .inward = inward,
               .length = pick(0, 500),
               .first_along = pick(-50, 100),
               .first_across = static_cast<float>(start) + pick_real(-60, 60),
               .slope = pick_real(-0.2F, 0.2F),
               .positions = pick(0, 600),
               .dark_limit = pick(-100, 20000)};
    }
    const auto expected = cpu_->score_edges(sheet.host, mask, probes);
    expect_equal(device_->score_edges(sheet.device, mask, probes), expected);
    scored += std::ranges::count_if(expected, [](int score) { return score > 0; });
  });
  EXPECT_GT(scored, 50);
}

TEST_F(DeviceOps, LaunchNothingForNoPixels) {
  const Raster sheet = raster_of(device_->create({8, 8}, 1));
  const Raster none = sheet.part({});
  device_->fill(none, gray(0));
  device_->copy(none, none);
  device_->threshold(none, none, 1);
  device_->reorient(none, none, {});
  device_->warp({.pixels = sheet}, {}, none, {});
  device_->whiten_marked(sheet, {}, {});
  device_->remove_noise(none, 229, 4);
  EXPECT_TRUE(device_->score_edges(sheet, sheet.bounds(), {}).empty());
  EXPECT_TRUE(context_->counts.empty());
}

TEST_F(DeviceOps, KeepDroppedMemoryUntilItsWorkIsDone) {
  const MemoryPool& pool = context_->device().pool(MemoryType::CudaDevice);
  const size_t idle = pool.usage().used_bytes;
  const Payload kept = device_->create({64, 64}, 1);
  device_->fill(raster_of(device_->create({64, 128}, 1)), gray(0));
  EXPECT_EQ(pool.usage().used_bytes - idle, 64U * 192);

  context_->wait();
  device_->attach(*context_);
  EXPECT_EQ(pool.usage().used_bytes - idle, 64U * 64);

  // As when a stage throws: the engine alone is left to hold the memory.
  device_->fill(raster_of(device_->create({64, 128}, 1)), gray(0));
  device_.reset();
  EXPECT_EQ(pool.usage().used_bytes - idle, 64U * 192);
  context_.reset();
  EXPECT_EQ(pool.usage().used_bytes - idle, 64U * 64);
}

}  // namespace
}  // namespace framelane::scan::testing
