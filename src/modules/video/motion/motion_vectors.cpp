#include "modules/video/motion/motion_vectors.h"

extern "C" {
#include <libavutil/motion_vector.h>
}

#include <algorithm>
#include <array>
#include <cstddef>

namespace framelane::video {
namespace {

using Point = std::array<float, 2>;

struct MotionVector {
  Point source;       ///< The block's centre in the picture that it is taken from.
  Point destination;  ///< Its centre in this one.
  std::array<int32_t, 2> size;
  int32_t direction;  ///< -1 if it is taken from an earlier picture, 1 from a later one.
};

const std::shared_ptr<const RecordLayout>& record_layout() {
  static const auto layout = std::make_shared<const RecordLayout>(RecordLayout{
      .name = "motion_vectors",
      .size = sizeof(MotionVector),
      .fields = {{"source", ElementType::F32, offsetof(MotionVector, source), 2},
                 {"destination", ElementType::F32, offsetof(MotionVector, destination), 2},
                 {"size", ElementType::I32, offsetof(MotionVector, size), 2},
                 {"direction", ElementType::I32, offsetof(MotionVector, direction)}}});
  return layout;
}

std::span<const AVMotionVector> exported_vectors(const AVFrame& picture) {
  const AVFrameSideData* data = av_frame_get_side_data(&picture, AV_FRAME_DATA_MOTION_VECTORS);
  if (data == nullptr) return {};
  return {reinterpret_cast<const AVMotionVector*>(data->data), data->size / sizeof(AVMotionVector)};
}

Point motion_of(const AVMotionVector& vector) {
  const auto scale = static_cast<float>(vector.motion_scale);
  return {static_cast<float>(vector.motion_x) / scale, static_cast<float>(vector.motion_y) / scale};
}

/// A picture is coded in whole macroblocks, so some blocks lie beyond its edge.
bool is_visible(const AVMotionVector& vector, const AVFrame& picture) {
  return vector.dst_x - vector.w / 2 < picture.width &&
         vector.dst_y - vector.h / 2 < picture.height;
}

Point upright(Point point, const AVFrame& picture, int orientation) {
  const bool mirrors_x = orientation == 2 || orientation == 3 || orientation >= 7;
  const bool mirrors_y =
      orientation == 3 || orientation == 4 || orientation == 6 || orientation == 7;
  if (mirrors_x) point[0] = static_cast<float>(picture.width) - point[0];
  if (mirrors_y) point[1] = static_cast<float>(picture.height) - point[1];
  return orientation >= 5 ? Point{point[1], point[0]} : point;
}

MotionVector to_record(const AVMotionVector& vector, const AVFrame& picture, int orientation) {
  const Point centre{static_cast<float>(vector.dst_x), static_cast<float>(vector.dst_y)};
  const Point motion = motion_of(vector);
  MotionVector record{
      .source = upright({centre[0] + motion[0], centre[1] + motion[1]}, picture, orientation),
      .destination = upright(centre, picture, orientation),
      .size = {vector.w, vector.h},
      .direction = vector.source < 0 ? -1 : 1};
  if (orientation >= 5) std::swap(record.size[0], record.size[1]);
  return record;
}

}  // namespace

Payload motion_vectors_of(const AVFrame& picture, double threshold, int orientation,
                          StepContext& context) {
  const auto is_wanted = [&](const AVMotionVector& vector) {
    const auto [x, y] = motion_of(vector);
    return x * x + y * y >= threshold * threshold && is_visible(vector, picture);
  };
  const std::span<const AVMotionVector> vectors = exported_vectors(picture);
  const auto count = static_cast<size_t>(std::ranges::count_if(vectors, is_wanted));
  Payload records = context.allocate(RecordsFormat{record_layout(), count}, MemoryType::Host);
  auto* next = reinterpret_cast<MotionVector*>(records.planes[0].data);
  for (const AVMotionVector& vector : vectors) {
    if (is_wanted(vector)) *next++ = to_record(vector, picture, orientation);
  }
  return records;
}

}  // namespace framelane::video
