#pragma once

namespace framelane::ops {

struct Size {
  int width = 0;
  int height = 0;

  bool operator==(const Size&) const = default;
  /// The size of a plane with half the resolution if `halved`; odd sides round up.
  Size subsampled(bool halved) const {
    return halved ? Size{(width + 1) / 2, (height + 1) / 2} : *this;
  }
};

struct Rect {
  int x = 0;
  int y = 0;
  Size size;

  bool operator==(const Rect&) const = default;
  /// The same window in such a plane. It stays inside the plane if it was inside the picture.
  Rect subsampled(bool halved) const {
    return halved ? Rect{x / 2, y / 2, size.subsampled(true)} : *this;
  }
};

/// A flip or quarter turn: the input is mirrored, then its axes are swapped.
struct Orientation {
  bool mirror_x = false;
  bool mirror_y = false;
  bool transpose = false;
};

}  // namespace framelane::ops
