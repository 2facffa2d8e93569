#include "modules/vision/decode/values.h"

#include <fmt/format.h>

#include <cmath>

#include "core/keypoint_sigmas.h"
#include "core/text.h"
#include "modules/vision/decode/families.h"
#include "modules/vision/decode/labels.h"
#include "modules/vision/decode/settings.h"

namespace framelane::vision::decode {
namespace {

/// Ultralytics' exports say `[17, 3]`.
int keypoints_in_metadata(const Properties& notes) {
  const std::string shape = text_or_empty(notes, "model.kpt_shape");
  const long count = shape.empty() ? 0 : std::strtol(&shape[1], nullptr, 10);
  return count > 0 && count <= kMostKeypoints ? static_cast<int>(count) : 0;
}

/// Those of other tasks can have a detector's shape, and would give nonsense.
void check_task(const Properties& notes) {
  const std::string task = text_or_empty(notes, "model.task");
  if (task != "segment" && task != "obb" && task != "classify") return;
  throw Error("E550", fmt::format("the model's task is '{}', which cannot be decoded", task),
              "Use a model for detection or for poses.");
}

Labels stated_labels(const Derivation& derivation) {
  const std::string file = text_or_empty(derivation.properties(), "labels");
  if (lower_case(file) == "coco") return coco_labels();
  if (!file.empty()) return labels_in_file(file);
  return labels_in_metadata(text_or_empty(derivation.contract.notes, "model.names"));
}

Labels settle_labels(Derivation& derivation, Labels labels, const Heads& heads,
                     const Family& family) {
  if (heads.class_count > 0 && !labels.empty() && std::ssize(labels) != heads.class_count) {
    const std::string mismatch =
        fmt::format("{} labels, but the tensors have {} classes", labels.size(), heads.class_count);
    const std::string file = text_or_empty(derivation.properties(), "labels");
    if (!file.empty()) {
      throw Error("E553", fmt::format("'{}' has {}", file, mismatch), "Give one for each class.");
    }
    derivation.issues.push_back({.severity = Severity::Warning,
                                 .code = "W555",
                                 .message = "the model has " + mismatch,
                                 .fix = "Check 'family', or set 'labels'."});
    return {};
  }
  if (!labels.empty()) return labels;
  if (heads.class_count == 1 && !family.only_class.empty()) return {std::string(family.only_class)};
  if (heads.class_count != 80) return {};
  derivation.suggest("labels", std::string("coco"), "the number of classes");
  return coco_labels();
}

/// Quantised scores that cover just 0 to 1 have had their sigmoid.
bool covers_probabilities(const kernel::Coding& coding) {
  if (!kernel::is_integer(coding.element) || kernel::bytes_of(coding.element) > 2) return false;
  const float lowest = coding.decode(coding.encode(-INFINITY));
  return lowest == 0 && coding.decode(coding.encode(INFINITY)) <= 1.05F;
}

void settle_scores(Derivation& derivation, const Heads& heads) {
  const bool by_range =
      heads.has_logits && covers_probabilities(heads.grids[0].classes.view.coding);
  derivation.suggest("scores",
                     std::string(heads.has_logits && !by_range ? "logits" : "probabilities"),
                     by_range ? "the quantised range" : "the tensors' layout");
}

void settle_anchors(Derivation& derivation, const Heads& heads, const Family& family) {
  const size_t needed = size_t{2} * heads.grid_count;
  if (!derivation.properties().has("anchors") && family.anchors.size() == needed) {
    derivation.suggest("anchors", std::vector(family.anchors.begin(), family.anchors.end()),
                       fmt::format("the {} family", family.name));
    derivation.issues.push_back(
        {.severity = Severity::Warning,
         .code = "W556",
         .message = fmt::format("raw heads do not hold their anchors; using those of {} on COCO",
                                family.name),
         .fix = "Set 'anchors' to those that the model was trained with."});
  }
  derivation.require("anchors");
  const size_t given = derivation.properties().numbers("anchors").size();
  if (given == needed) return;
  throw Error("E552", fmt::format("'anchors' has {} numbers, but the heads need {}", given, needed),
              "Give a width and a height for each anchor of each grid.");
}

void settle_sigmas(Derivation& derivation, int keypoint_count) {
  if (keypoint_count == 0) {
    throw Error("E552", "suppression by OKS needs keypoints, and the model has none",
                "Use suppression=iou.");
  }
  if (keypoint_count == std::ssize(kCocoSigmas)) {
    derivation.suggest("sigmas", std::vector(std::begin(kCocoSigmas), std::end(kCocoSigmas)),
                       "COCO");
  }
  derivation.suggest("sigmas", std::vector{kOtherSigma}, "default");
  const auto given = std::ssize(derivation.properties().numbers("sigmas"));
  if (given == 1 || given == keypoint_count) return;
  throw Error("E552",
              fmt::format("'sigmas' has {} numbers, for {} keypoints", given, keypoint_count),
              "Give one for each keypoint, or one for all.");
}

void settle_sizes(Derivation& derivation) {
  for (const char* side : {"input_width", "input_height"}) {
    const Properties& notes = derivation.contract.notes;
    if (notes.has(side)) derivation.infer(side, notes.integer(side), "the network's input");
    derivation.require(side);
  }
  // After a Preprocess, the frames say how large their pictures were.
  if (derivation.contract.notes.has("input_width")) return;
  if (derivation.properties().has("picture_width")) derivation.require("picture_height");
  if (derivation.properties().has("picture_height")) derivation.require("picture_width");
}

Reading settle_reading(Derivation& derivation, const Labels& labels) {
  const int stated_keypoints = keypoints_in_metadata(derivation.contract.notes);
  // As `yolov8`, a pose's keypoints would be read as the scores of more classes.
  if (stated_keypoints > 0 && text_or_empty(derivation.properties(), "family") == "yolov8") {
    derivation.infer("family", std::string("yolov8-pose"), "the model's keypoints");
  }
  Hints hints = hints_in(derivation.properties());
  if (hints.class_count == 0) hints.class_count = static_cast<int>(labels.size());
  if (hints.keypoint_count == 0) hints.keypoint_count = stated_keypoints;
  Reading reading = read_tensors(derivation.contract.inputs, hints);
  const std::string source = "the tensors";
  derivation.suggest("family", std::string(reading.family), source);
  if (reading.heads.class_count > 0) {
    derivation.infer("class_count", int64_t{reading.heads.class_count}, source);
  }
  derivation.infer("keypoint_count", int64_t{reading.heads.keypoint_count}, source);
  if (!reading.strides.empty()) derivation.infer("strides", reading.strides, source);
  return reading;
}

}  // namespace

void derive_values(Derivation& derivation) {
  Contract& contract = derivation.contract;
  if (contract.inputs.empty()) {
    throw Error("E550", "BoxDecode cannot tell which tensors it will get",
                "Put it after Infer, or after a tensor stage that is given their shapes.");
  }
  check_task(contract.notes);
  settle_sizes(derivation);
  Labels labels = stated_labels(derivation);
  const Reading reading = settle_reading(derivation, labels);
  const Heads& heads = reading.heads;
  const Family& family = family_named(reading.family);
  labels = settle_labels(derivation, std::move(labels), heads, family);

  const std::string source = fmt::format("the {} family", family.name);
  derivation.suggest("threshold", family.threshold, source);
  derivation.suggest("overlap", family.overlap, source);
  derivation.suggest("suppression", std::string(family.suppression), source);
  settle_scores(derivation, heads);
  if (heads.box_coding == BoxCoding::Anchored) settle_anchors(derivation, heads, family);
  if (derivation.properties().text("suppression") == "oks") {
    settle_sigmas(derivation, heads.keypoint_count);
  }

  contract.notes.set("family", std::string(family.name));
  contract.notes.set("score_scale", family.score_scale);
  contract.notes.set("keypoint_count", int64_t{heads.keypoint_count});
  contract.notes.set("labels", fmt::format("{}", fmt::join(labels, "\n")));
  const Settings settings = make_settings(derivation.properties(), contract);
  if (settings.writes_sima) contract.outputs = {sima_records(settings)};
}

}  // namespace framelane::vision::decode
