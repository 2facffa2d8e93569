#include <algorithm>
#include <cstring>

#include "modules/scan/cpu/operations.h"
#include "modules/scan/sheet/source_walk.h"

namespace framelane::scan::cpu {
namespace {

/// A tile's source rows stay in the cache while it is transposed.
constexpr int kTile = 64;

/// `across` and `down` are the source's bytes from one target pixel to the next.
template <int kChannels>
void gather(const Byte* origin, ptrdiff_t across, ptrdiff_t down, Raster target, int tile_width) {
  for (int top = 0; top < target.height; top += kTile) {
    for (int left = 0; left < target.width; left += tile_width) {
      const int count = std::min(tile_width, target.width - left);
      for (int y = top; y < std::min(top + kTile, target.height); ++y) {
        const Byte* from = origin + down * y + across * left;
        Byte* to = target.at(left, y);
        if (across == kChannels) {
          std::memcpy(to, from, size_t{1} * count * kChannels);
          continue;
        }
        for (int x = 0; x < count; ++x)
          std::memcpy(to + x * kChannels, from + across * x, kChannels);
      }
    }
  }
}

}  // namespace

void reorient(Raster source, Raster target, Orientation orientation) {
  if (target.bounds().empty()) return;
  const auto [origin, across, down] = walk_for(source, orientation);
  const int tile_width = orientation.transpose ? kTile : target.width;
  (source.channels == 1 ? gather<1> : gather<3>)(origin, across, down, target, tile_width);
}

}  // namespace framelane::scan::cpu
