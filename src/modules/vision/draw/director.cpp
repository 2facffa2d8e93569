#include "modules/vision/draw/director.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "framelane/derivation.h"
#include "framelane/detections.h"

namespace framelane::draw {
namespace {

/// Keeps the number of primitives within an int.
constexpr size_t kMostRecords = 100'000;
constexpr int kMostPoints = 10'000;

int offset_of(const RecordField* field) {
  return field != nullptr ? static_cast<int>(field->offset) : Records::kAbsent;
}

Records records_in(const Payload& payload) {
  const auto* format = std::get_if<RecordsFormat>(&payload.format);
  const RecordLayout* layout = format != nullptr ? format->layout.get() : nullptr;
  const RecordField* box =
      layout != nullptr ? find_field(*layout, "box", ElementType::F32) : nullptr;
  if (box == nullptr || box->count != 4) {
    throw Error("E572", "Draw takes records that have a `box` of four floats, and these have none",
                "Put Draw after a detector.");
  }
  const RecordField* mesh = find_field(*layout, "landmarks", ElementType::F32);
  const RecordField* points =
      mesh != nullptr ? mesh : find_field(*layout, "keypoints", ElementType::F32);
  const int point_count = points != nullptr && points->row == 3 ? points->count / 3 : 0;
  if (format->count > kMostRecords || point_count > kMostPoints) {
    throw Error("E572",
                fmt::format("there may be {} records of {} points, and Draw takes {} of {} at most",
                            format->count, point_count, kMostRecords, kMostPoints),
                "Lower the detector's top_k.");
  }
  const uint8_t* content = payload.planes[0].data;
  return {.first = content + (format->has_header ? RecordsFormat::kHeaderBytes : 0),
          .counted = format->has_header ? reinterpret_cast<const unsigned*>(content) : nullptr,
          .room = static_cast<int>(format->count),
          .size = static_cast<int>(layout->size),
          .box = offset_of(box),
          .score = offset_of(find_field(*layout, "score", ElementType::F32)),
          .class_id = offset_of(find_field(*layout, "class", ElementType::I32)),
          .id = offset_of(find_field(*layout, "id", ElementType::I32)),
          .points = offset_of(points),
          .point_count = point_count,
          .is_mesh = mesh != nullptr};
}

/// Null unless the frame has a trail for each record that it has room for.
const kernel::Trail* trails_in(const FrameData& frame, const Records& records) {
  const Attachment* trails = frame.attachment(kTrailsAttachment);
  if (!records.are_tracks() || trails == nullptr || trails->payload.kind() != FrameKind::Tensor ||
      packed_bytes(trails->payload.format) < records.room * sizeof(kernel::Trail)) {
    return nullptr;
  }
  return reinterpret_cast<const kernel::Trail*>(trails->payload.planes[0].data);
}

}  // namespace

const RecordField* find_field(const RecordLayout& layout, std::string_view name,
                              ElementType element) {
  const auto field = std::ranges::find(layout.fields, name, &RecordField::name);
  const bool fits = field != layout.fields.end() && field->element == element && field->count > 0 &&
                    (field->offset | layout.size) % 4 == 0 &&
                    field->offset + size_t{4} * field->count <= layout.size;
  return fits ? &*field : nullptr;
}

std::unique_ptr<Typesetter> make_typesetter(const Properties& properties, const Properties& notes) {
  std::vector<std::string> names;
  // An empty line keeps its class's place.
  std::string_view lines = notes.has("labels") ? std::string_view(notes.text("labels")) : "";
  while (!lines.empty()) {
    const std::string_view line = lines.substr(0, lines.find('\n'));
    names.emplace_back(trimmed(line));
    lines.remove_prefix(std::min(line.size() + 1, lines.size()));
  }
  return std::make_unique<Typesetter>(properties.has("font") ? properties.text("font") : "", names);
}

void throw_no_picture() {
  throw Error("E572", "these records come without the picture that they were found in",
              "Put Draw after a detector that is given pictures.");
}

Director::Director(const StepSetup& setup) : style_(setup.properties, setup.contract->notes) {
  if (!style_.has_text()) return;
  typesetter_ = make_typesetter(setup.properties, setup.contract->notes);
  if (!typesetter_->has_font()) typesetter_.reset();
}

Drawing Director::plan(const FrameData& frame) {
  Records records = records_in(frame.payload);
  records.trails = trails_in(frame, records);
  const Attachment* picture = frame.attachment(kPictureAttachment);
  if (picture == nullptr || picture->payload.kind() != FrameKind::Image) throw_no_picture();
  const ImageFormat format = picture->payload.image().format;
  return {picture->payload,
          {records, style_.look(format, records), {}, format.width, format.height},
          atlas_for(format)};
}

const Atlas* Director::atlas_for(const ImageFormat& picture) {
  if (!typesetter_) return nullptr;
  const int size = style_.font_size(picture);
  const std::lock_guard lock(mutex_);
  auto found = atlases_.find(size);
  if (found == atlases_.end()) found = atlases_.emplace(size, typesetter_->set(size)).first;
  return &found->second;
}

Frame picture_frame(const FrameData& records, Payload picture) {
  FrameData frame{records.info, std::move(picture), records.attachments, records.parent};
  std::erase_if(frame.attachments, [](const Attachment& attachment) {
    return attachment.name == kPictureAttachment || attachment.name == kTrailsAttachment ||
           attachment.name == TensorSet::kAttachmentName ||
           attachment.name == Letterbox::kAttachmentName;
  });
  return make_frame(std::move(frame));
}

}  // namespace framelane::draw
