#include "modules/vision/decode/decoder.h"

#include <algorithm>
#include <cmath>

#include "framelane/detections.h"
#include "modules/tensor/parts/frames.h"
#include "modules/vision/decode/settings.h"

namespace framelane::vision::decode {
namespace {

Letterbox assumed_letterbox(const Properties& properties) {
  const int width = properties.integer("input_width");
  const int height = properties.integer("input_height");
  Letterbox box{width, height, width, height};
  if (!properties.has("picture_width") || !properties.has("picture_height")) return box;
  box.picture_width = properties.integer("picture_width");
  box.picture_height = properties.integer("picture_height");
  const double gain = std::min(1.0 * width / box.picture_width, 1.0 * height / box.picture_height);
  const auto place = [gain](int picture, int input, float& scale, float& offset) {
    const int scaled = std::max(1, static_cast<int>(std::lround(picture * gain)));
    const int margin = (input - scaled) / 2;
    scale = static_cast<float>(scaled) / picture;
    offset = margin;
  };
  place(box.picture_width, width, box.scale_x, box.offset_x);
  place(box.picture_height, height, box.scale_y, box.offset_y);
  return box;
}

/// Allocates the job's working memory, and points the job at its parts.
Payload lay_out_scratch(const Settings& settings, Job& job, MemoryType memory,
                        StepContext& context) {
  const bool has_peaks = settings.heads.box_coding == BoxCoding::Peaks;
  const size_t room = settings.candidate_room;
  const size_t peaks = has_peaks ? settings.heads.candidate_count : 0;
  const size_t keypoints = has_peaks ? room * settings.heads.keypoint_count : 0;
  const size_t size = (room + peaks) * sizeof(Key) + room * sizeof(Detection) +
                      keypoints * sizeof(Keypoint) + settings.top_k * sizeof(int);
  Payload scratch =
      context.allocate(TensorFormat{ElementType::U8, {static_cast<int64_t>(size)}}, memory);
  job.keys = reinterpret_cast<Key*>(scratch.planes[0].data);
  job.peaks = job.keys + room;
  job.candidates = reinterpret_cast<Detection*>(job.peaks + peaks);
  job.keypoints = reinterpret_cast<Keypoint*>(job.candidates + room);
  job.winners = reinterpret_cast<int*>(job.keypoints + keypoints);
  return scratch;
}

bool is_stored_alike(const TensorSpec& a, const TensorSpec& b) {
  return a.element == b.element && a.shape == b.shape && a.quantisation == b.quantisation &&
         a.tiling == b.tiling && a.offset == b.offset;
}

}  // namespace

Decoder::Decoder(const StepSetup& setup)
    : inputs_(setup.contract->inputs),
      settings_(make_settings(setup.properties, *setup.contract)),
      assumed_(assumed_letterbox(setup.properties)),
      layout_(detection_layout(settings_.heads.keypoint_count)) {}

void Decoder::reconfigure(const Properties& properties) { set_live_values(properties, settings_); }

Prepared Decoder::prepare(const Frame& frame, MemoryType memory, StepContext& context) const {
  if (!std::ranges::equal(tensor::tensors_of(*frame)->tensors, inputs_, is_stored_alike)) {
    throw Error("E557", "the frame's tensors are not those that BoxDecode was planned for",
                "Give each model a BoxDecode of its own.");
  }
  const auto* attached = frame->find<Letterbox>();
  const Letterbox& box = attached != nullptr ? *attached : assumed_;
  Job job{.tensors = frame->payload.planes[0].data,
          .x = {box.scale_x, box.offset_x, static_cast<float>(box.picture_width)},
          .y = {box.scale_y, box.offset_y, static_cast<float>(box.picture_height)}};
  Payload scratch = lay_out_scratch(settings_, job, memory, context);

  FrameData result = *frame;
  if (settings_.writes_sima) {
    auto tensors = std::make_shared<const TensorSet>(TensorSet{{sima_records(settings_)}});
    result.payload = context.allocate(tensor::content_format(*tensors), memory);
    result.attach(std::move(tensors));
  } else {
    const RecordsFormat format{layout_, static_cast<size_t>(settings_.top_k), true};
    result.payload = context.allocate(format, memory);
    std::erase_if(result.attachments, [](const Attachment& attachment) {
      return attachment.name == TensorSet::kAttachmentName;
    });
  }
  job.output = result.payload.planes[0].data;
  return {job, make_frame(std::move(result)), std::move(scratch)};
}

}  // namespace framelane::vision::decode
