#include "render/frame_shape.h"

#include <algorithm>
#include <limits>

#include "render/video_renderer.h"

namespace framelane::render {
namespace {

struct LayoutFacts {
  const char* name;
  int planes;
  std::array<int, 3> channels;
};

const LayoutFacts& facts(PixelLayout layout) {
  // In the order of PixelLayout.
  static constexpr std::array<LayoutFacts, 3> kLayouts = {
      {{"RGBA", 1, {4}}, {"YUV420P", 3, {1, 1, 1}}, {"NV12", 2, {1, 2}}}};
  const auto index = static_cast<size_t>(layout);
  if (index >= kLayouts.size()) {
    throw RenderError("there is no pixel layout numbered " + std::to_string(index));
  }
  return kLayouts[index];
}

void check_size(const char* what, Size size, int min_side, int max_side) {
  max_side = std::min(max_side, kMaxSide);
  if (std::min(size.width, size.height) < min_side ||
      std::max(size.width, size.height) > max_side) {
    throw RenderError(std::string("the ") + what + " is " + to_string(size) +
                      "; each side must be from " + std::to_string(min_side) + " to " +
                      std::to_string(max_side) + " pixels");
  }
}

template <class Value>
void check_choice(const char* what, Value value, Value last) {
  if (static_cast<unsigned>(value) > static_cast<unsigned>(last)) {
    throw RenderError(std::string("the frame's ") + what + " is " +
                      std::to_string(static_cast<int>(value)) + "; expected 0 to " +
                      std::to_string(static_cast<int>(last)));
  }
}

void check_plane(const VideoFrame& frame, int index) {
  const FramePlane& plane = frame.planes[index];
  const auto name = [&] {
    return "plane " + std::to_string(index) + " of the " + to_string(frame.layout) + " frame";
  };
  if (plane.data == nullptr) throw RenderError(name() + " has no data");

  constexpr ptrdiff_t kMaxStride = std::numeric_limits<int32_t>::max();
  const auto row = static_cast<ptrdiff_t>(plane_shape(frame.layout, frame.size, index).row_bytes());
  const bool top_down = plane.stride >= row && plane.stride <= kMaxStride;
  const bool bottom_up = plane.stride <= -row && plane.stride >= -kMaxStride;
  if (!top_down && !(bottom_up && frame.memory == Memory::Host)) {
    throw RenderError(name() + " has a stride of " + std::to_string(plane.stride) +
                      " bytes; expected " + std::to_string(row) + " to " +
                      std::to_string(kMaxStride) + ", or in host memory the negative of that");
  }
}

}  // namespace

int plane_count(PixelLayout layout) { return facts(layout).planes; }

PlaneShape plane_shape(PixelLayout layout, Size frame, int plane) {
  const Size half{(frame.width + 1) / 2, (frame.height + 1) / 2};
  return {plane == 0 ? frame : half, facts(layout).channels.at(plane)};
}

std::string to_string(Size size) {
  return std::to_string(size.width) + "x" + std::to_string(size.height);
}

std::string to_string(PixelLayout layout) { return facts(layout).name; }

std::string to_string(Memory memory) { return memory == Memory::Host ? "host" : "CUDA"; }

void check_frame(const VideoFrame& frame, int max_side) {
  check_size("frame", frame.size, 1, max_side);
  check_choice("memory", frame.memory, Memory::Cuda);
  check_choice("matrix", frame.matrix, Matrix::Bt2020);
  check_choice("range", frame.range, Range::Full);
  check_choice("chroma position", frame.chroma, ChromaPosition::TopLeft);
  check_choice("number of quarter turns", frame.quarter_turns, 3);
  if (!(frame.pixel_aspect >= 1.0 / kMaxPixelAspect && frame.pixel_aspect <= kMaxPixelAspect)) {
    const std::string limit = std::to_string(kMaxPixelAspect);
    throw RenderError("the frame's pixel aspect is " + std::to_string(frame.pixel_aspect) +
                      "; expected 1/" + limit + " to " + limit);
  }
  for (int plane = 0; plane < plane_count(frame.layout); ++plane) check_plane(frame, plane);
}

void check_target(Size target, int max_side) { check_size("target", target, 0, max_side); }

}  // namespace framelane::render
