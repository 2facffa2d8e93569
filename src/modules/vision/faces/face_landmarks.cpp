#include <fmt/core.h>

#include <algorithm>
#include <cstring>
#include <optional>
#include <utility>

#include "framelane/derivation.h"
#include "framelane/detections.h"
#include "framelane/module.h"
#include "framelane/records.h"
#include "modules/vision/faces/face_window.h"

namespace framelane::faces {
namespace {

constexpr size_t kMostLandmarks = 10'000;
using Landmark = std::array<float, 3>;

/// Which of a network's outputs are read.
struct Outputs {
  size_t landmarks = 0;
  size_t landmark_count = 0;
  std::optional<size_t> score;
};

size_t floats_in(const TensorSpec& tensor) {
  if (tensor.element != ElementType::F32 || tensor.tiling) return 0;
  return packed_bytes(TensorFormat{tensor.element, tensor.shape}) / sizeof(float);
}

/// The landmarks are the largest output, and the score is the first that is one number.
Outputs find_outputs(const std::vector<TensorSpec>& tensors) {
  Outputs outputs;
  size_t most = 0;
  for (size_t index = 0; index < tensors.size(); ++index) {
    const size_t floats = floats_in(tensors[index]);
    if (floats == 1 && !outputs.score) outputs.score = index;
    if (floats > most) outputs.landmarks = index;
    most = std::max(most, floats);
  }
  outputs.landmark_count = most / 3;
  if (most == 0 || most % 3 != 0 || outputs.landmark_count > kMostLandmarks) {
    throw Error(
        "E576",
        fmt::format("the landmark model's largest fp32 output has {} numbers, but must have "
                    "x, y and z for each of 1 to {} landmarks",
                    most, kMostLandmarks),
        "Give a model such as Face Mesh, whose output has 1404.");
  }
  return outputs;
}

class LandmarkStep final : public Step {
 public:
  explicit LandmarkStep(const StepSetup& setup) : outputs_(find_outputs(setup.contract->inputs)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .takes_opaque = true}; }

  void process(Frame frame, StepContext& context) override {
    if (frame->find<EndOfFaces>() != nullptr) {
      context.emit(join_with_faces(*frame, context));
    } else if (frame->info.opaque) {
      context.emit(std::move(frame));
    } else {
      take_face(*frame);
    }
  }

 private:
  /// What a record has beyond its detection.
  size_t floats_per_face() const { return (outputs_.score ? 1 : 0) + 3 * outputs_.landmark_count; }

  void take_face(const FrameData& frame) {
    const auto* window = frame.find<FaceWindow>();
    const auto* set = frame.find<TensorSet>();
    if (window == nullptr || set == nullptr) {
      throw Error("E577", "FaceLandmarks takes a network's outputs for what FaceCrop sent",
                  "Use FacialLandmarkCV, which has both.");
    }
    const uint8_t* content = frame.payload.bytes().data();
    if (outputs_.score) {
      std::memcpy(&pending_.emplace_back(), content + set->tensors.at(*outputs_.score).offset,
                  sizeof(float));
    }
    const auto* attached = frame.find<Letterbox>();
    const Letterbox fit = attached != nullptr ? *attached : Letterbox{};
    const uint8_t* landmarks = content + set->tensors.at(outputs_.landmarks).offset;
    for (size_t index = 0; index < outputs_.landmark_count; ++index) {
      Landmark landmark;
      std::memcpy(landmark.data(), landmarks + index * sizeof(Landmark), sizeof(Landmark));
      const Landmark in_crop{(landmark[0] - fit.offset_x) / fit.scale_x,
                             (landmark[1] - fit.offset_y) / fit.scale_y, landmark[2] / fit.scale_x};
      for (const float value : window->to_picture(in_crop)) pending_.push_back(value);
    }
  }

  std::shared_ptr<const RecordLayout> face_layout(const RecordLayout& detection) const {
    auto layout = std::make_shared<RecordLayout>(detection);
    layout->name = "faces";
    const auto add = [&](const char* name, int count, int row) {
      layout->fields.push_back({name, ElementType::F32, layout->size, count, row});
      layout->size += count * sizeof(float);
    };
    if (outputs_.score) add("landmark_score", 1, 0);
    add("landmarks", 3 * static_cast<int>(outputs_.landmark_count), 3);
    return layout;
  }

  Frame join_with_faces(const FrameData& end, StepContext& context) {
    const std::vector<float> extras = std::exchange(pending_, {});
    const std::span<const uint8_t> detections = record_bytes(end.payload);
    const RecordLayout& detection = *std::get<RecordsFormat>(end.payload.format).layout;
    const auto count = static_cast<uint32_t>(detections.size() / detection.size);
    if (extras.size() != count * floats_per_face()) {
      throw Error("E577", fmt::format("landmarks arrived for {} of {} faces",
                                      extras.size() / floats_per_face(), count));
    }
    FrameData result = end;
    result.info.opaque = false;
    std::erase_if(result.attachments, [](const Attachment& attachment) {
      return attachment.name == EndOfFaces::kAttachmentName;
    });
    result.payload =
        context.allocate(RecordsFormat{face_layout(detection), count, true}, MemoryType::Host);
    uint8_t* next = result.payload.planes[0].data;
    std::memset(next, 0, RecordsFormat::kHeaderBytes);
    std::memcpy(next, &count, sizeof count);
    next += RecordsFormat::kHeaderBytes;
    const size_t extra_bytes = floats_per_face() * sizeof(float);
    for (size_t face = 0; face < count; ++face) {
      next = std::copy_n(&detections[face * detection.size], detection.size, next);
      std::memcpy(next, &extras[face * floats_per_face()], extra_bytes);
      next += extra_bytes;
    }
    return make_frame(std::move(result));
  }

  const Outputs outputs_;
  std::vector<float> pending_;  ///< Of the current picture's faces so far.
};

ModuleSchema face_landmarks_schema() {
  ModuleSchema schema;
  schema.name = "FaceLandmarks";
  schema.category = Category::Analytics;
  schema.help = "A part of FacialLandmarkCV: gathers a picture's landmarks, in its own pixels.";
  schema.tags = {"function:face", "function:landmarks", "backend:cpu"};
  schema.pins.inputs.push_back({.name = "input", .kinds = {FrameKind::Tensor}});
  schema.pins.outputs.push_back({.name = "landmarks", .kinds = {FrameKind::Records}});
  schema.derive = [](Derivation& derivation) { find_outputs(derivation.contract.inputs); };
  schema.create = [](const StepSetup& setup) {
    return make_stages(std::make_unique<LandmarkStep>(setup));
  };
  return schema;
}

const Registration kFaceLandmarks([](Registry& registry) {
  registry.add(face_landmarks_schema());
});

}  // namespace
}  // namespace framelane::faces
