// Scores deskewing's probes, a block for each.
#ifndef FRAMELANE_SCAN_EDGE_SCORING_H
#define FRAMELANE_SCAN_EDGE_SCORING_H

#ifndef __CUDACC__
#include "modules/scan/cuda/kernel/block.h"
#include "modules/scan/kernel/edge_probe.h"
#endif

namespace framelane::scan::device {

/// The block measures a stretch of positions at once, and one thread then walks through them.
struct ScoreEdges {
  static constexpr const char* kName = "ScoreEdges";
  static constexpr int kPositionsPerThread = 4;
  static constexpr int kStretch = kWarpThreads * kPositionsPerThread;
  /// The line's points are dealt out to this many threads for each position.
  static constexpr int kHands = kWarps;
  /// Taken without a branch between them, so that their loads overlap.
  static constexpr int kPointsAtOnce = 4;

  Raster sheet;
  Rect inside;  ///< Both the mask and the sheet.
  const EdgeProbe* probes;
  int* scores;
  int probe_count;

  FL_FN Size blocks() const { return {probe_count, 1}; }

  FL_FN void operator()(Block& block) const {
    FL_SHARED Word darkness[kStretch];
    const EdgeProbe probe = probes[block.position().x];
    EdgeWalk walk(probe);  // Only the first thread's counts.
    const auto clear_and_ask = [&](int thread) {
      if (thread < kStretch) darkness[thread] = 0;
      return thread == 0 && walk.wants_more();
    };
    for (int first = 0; block.any(clear_and_ask); first += kStretch) {
      block.each([&](int thread) {
        sheet.channels == 1 ? measure<1>(probe, first, thread, darkness)
                            : measure<3>(probe, first, thread, darkness);
      });
      block.each([&](int thread) {
        if (thread != 0) return;
        for (int i = 0; i < kStretch && walk.wants_more(); ++i) walk.take(int(darkness[i]));
      });
    }
    block.each([&](int thread) {
      if (thread == 0) scores[block.position().x] = walk.score();
    });
  }

  /// Neighbouring threads read along a row: positions if the points are on rows, or else points.
  /// Each thread repeats all of the line's additions, since their rounding is part of the result.
  template <int kChannels>
  FL_FN void measure(const EdgeProbe& probe, int first, int thread, Word* darkness) const {
    const int hand = probe.on_rows ? thread / kWarpThreads : thread % kHands;
    const int slot = probe.on_rows ? thread % kWarpThreads : thread / kHands;
    float across = probe.first_across;
    for (int point = 0; point < hand; ++point) across += probe.slope;
    Word sums[kPositionsPerThread] = {};
    for (int point = hand; point < probe.length;) {
      FL_UNROLL
      for (int turn = 0; turn < kPointsAtOnce; ++turn, point += kHands) {
        FL_UNROLL
        for (int i = 0; i < kPositionsPerThread; ++i) {
          const int position = first + slot + i * kWarpThreads;
          sums[i] += darkness_at<kChannels>(probe, point, int(across) + probe.inward * position);
        }
        FL_UNROLL
        for (int skipped = 0; skipped < kHands; ++skipped) across += probe.slope;
      }
    }
    FL_UNROLL
    for (int i = 0; i < kPositionsPerThread; ++i) {
      atomic_add(darkness + slot + i * kWarpThreads, sums[i]);
    }
  }

  /// A point that does not count reads the sheet's first pixel, which spares a branch.
  template <int kChannels>
  FL_FN int darkness_at(const EdgeProbe& probe, int point, int across) const {
    const int x = probe.on_rows ? across : probe.first_along + point;
    const int y = probe.on_rows ? probe.first_along + point : across;
    const bool counts = (point < probe.length) & (x >= inside.left) & (x <= inside.right) &
                        (y >= inside.top) & (y <= inside.bottom);
    const long long offset = counts ? sheet.stride * y + x * kChannels : 0;
    return (kWhiteLevel - tone_of(sheet.data + offset, kChannels, Tone::Highest)) * int(counts);
  }
};

}  // namespace framelane::scan::device

#endif
