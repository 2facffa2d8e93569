#include "framelane/detections.h"

#include <fmt/core.h>

#include <cstddef>

#include "framelane/diagnostic.h"

namespace framelane {
namespace {

using kernel::Detection;
using kernel::Keypoint;
using kernel::TrackTag;

constexpr std::string_view kDetections = "detections";
constexpr std::string_view kTracks = "tracks";
static_assert(kernel::DetectionList::kHeaderBytes == RecordsFormat::kHeaderBytes);

}  // namespace

std::shared_ptr<const RecordLayout> detection_layout(int keypoint_count) {
  return std::make_shared<const RecordLayout>(
      RecordLayout{std::string(kDetections),
                   sizeof(Detection) + keypoint_count * sizeof(Keypoint),
                   {{"box", ElementType::F32, offsetof(Detection, x1), 4},
                    {"score", ElementType::F32, offsetof(Detection, score)},
                    {"class", ElementType::I32, offsetof(Detection, class_id)},
                    {"keypoints", ElementType::F32, sizeof(Detection), 3 * keypoint_count, 3}}});
}

std::shared_ptr<const RecordLayout> track_layout(int keypoint_count) {
  RecordLayout layout = *detection_layout(keypoint_count);
  const size_t tag = layout.size;
  layout.name = kTracks;
  layout.size += sizeof(TrackTag);
  layout.fields.insert(layout.fields.begin(),
                       {{"id", ElementType::I32, tag + offsetof(TrackTag, id)},
                        {"detection", ElementType::I32, tag + offsetof(TrackTag, detection)},
                        {"age", ElementType::I32, tag + offsetof(TrackTag, age)}});
  return std::make_shared<const RecordLayout>(std::move(layout));
}

kernel::DetectionList detections_in(const Payload& payload) {
  const auto* records = std::get_if<RecordsFormat>(&payload.format);
  const RecordLayout* layout = records != nullptr ? records->layout.get() : nullptr;
  const bool has_tags = layout != nullptr && layout->name == kTracks;
  const size_t fixed = sizeof(Detection) + (has_tags ? sizeof(TrackTag) : 0);
  if (layout == nullptr || !(has_tags || layout->name == kDetections) || !records->has_header ||
      layout->size < fixed || (layout->size - fixed) % sizeof(Keypoint) != 0) {
    throw Error("E902", fmt::format("expected detections, but the frame is {}",
                                    layout != nullptr ? layout->name : to_string(payload.kind())));
  }
  return {payload.planes[0].data, static_cast<int>((layout->size - fixed) / sizeof(Keypoint)),
          has_tags};
}

}  // namespace framelane
