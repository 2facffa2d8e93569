#include "modules/vision/decode/reading.h"

#include <fmt/format.h>

#include <algorithm>
#include <functional>
#include <set>

#include "framelane/diagnostic.h"
#include "modules/vision/decode/families.h"
#include "modules/vision/decode/kernel/job.h"
#include "modules/vision/decode/layouts.h"

namespace framelane::vision::decode {
namespace {

constexpr size_t kMostTensors = size_t{4} * kMostGrids;
constexpr size_t kMostListed = 12;
constexpr int kMostCandidates = 1 << 24;

/// A model does not say where its outputs' channels are. Tiles leave no doubt.
Outputs arranged(std::span<const TensorSpec> tensors, TensorLayout layout) {
  Outputs outputs;
  for (TensorSpec spec : tensors) {
    if (spec.shape.size() < 3 || spec.shape[0] != 1) return {};
    if (std::ranges::count(spec.shape, 0) > 0) return {};
    if (!spec.tiling && layout != TensorLayout::Plain) spec.layout = layout;
    outputs.push_back({tensor::extents_of(spec), spec});
  }
  return outputs;
}

Readings all_readings(std::span<const TensorSpec> tensors, const Hints& hints) {
  Readings readings;
  if (tensors.size() > kMostTensors) return readings;
  tensor::byte_size(tensors);  // Refuses open axes, and sizes that would overflow.
  for (const TensorLayout layout :
       {TensorLayout::Plain, TensorLayout::ChannelsFirst, TensorLayout::ChannelsLast}) {
    const Outputs outputs = arranged(tensors, layout);
    if (outputs.empty()) continue;
    read_rows(outputs, hints, readings);
    read_maps(outputs, hints, readings);
  }
  // Too many classes are refused only after the choice, lest a wrong reading stand in.
  std::erase_if(readings, [](const Reading& reading) {
    return reading.heads.keypoint_count > kMostKeypoints ||
           reading.heads.candidate_count > kMostCandidates;
  });
  return readings;
}

/// Keeps those that pass, unless none does.
template <class Test>
void prefer(Readings& readings, const Test& test) {
  if (std::ranges::any_of(readings, test)) std::erase_if(readings, std::not_fn(test));
}

bool is_like_coco(const Reading& reading) {
  const Heads& heads = reading.heads;
  if (heads.keypoint_count == 0) return heads.class_count == 80;
  return heads.class_count == 1 && heads.keypoint_count == 17;
}

std::string listed(std::span<const TensorSpec> tensors) {
  std::vector<std::string> shapes;
  for (const TensorSpec& spec : tensors.first(std::min(tensors.size(), kMostListed))) {
    shapes.push_back(tensor::describe(spec));
  }
  return fmt::format("{}{}", fmt::join(shapes, ", "), tensors.size() > kMostListed ? ", ..." : "");
}

std::string choices_among(const Readings& readings) {
  std::set<std::string> choices;
  for (const Reading& reading : readings) {
    const Heads& heads = reading.heads;
    const std::string keypoints =
        heads.keypoint_count > 0 ? fmt::format(", {} keypoints", heads.keypoint_count) : "";
    choices.insert(fmt::format("{} ({} classes{})", reading.family, heads.class_count, keypoints));
  }
  return fmt::format("{}", fmt::join(choices, " or "));
}

[[noreturn]] void throw_unknown(std::span<const TensorSpec> tensors, const Hints& hints,
                                const Readings& of_others) {
  const std::string message =
      fmt::format("the tensors ({}) are not those of {} with an input of {}x{}", listed(tensors),
                  hints.family.empty() ? "any known detector" : hints.family, hints.input_width,
                  hints.input_height);
  if (!of_others.empty()) {
    throw Error("E550", message,
                fmt::format("They suit {}. Give a {} model, or use Detect with the right 'family'.",
                            choices_among(of_others), hints.family));
  }
  if (!hints.family.empty()) {
    throw Error("E550", message,
                fmt::format("Give a {} model. docs/modules/detect.md lists the layouts; unusual "
                            "ones may need Detect's 'strides'.",
                            hints.family));
  }
  Hints as_detr = hints;
  as_detr.family = "detr";
  const auto is_detr = [](const Reading& reading) { return reading.family == "detr"; };
  if (std::ranges::any_of(all_readings(tensors, as_detr), is_detr)) {
    throw Error("E550", message,
                "Set family=detr if the scores are a softmax whose last class is 'no object'. "
                "RT-DETR and others that use a sigmoid cannot be decoded.");
  }
  throw Error("E550", message,
              "Set 'family', and 'strides' if they are unusual. docs/modules/detect.md lists the "
              "layouts.");
}

}  // namespace

Reading read_tensors(std::span<const TensorSpec> tensors, const Hints& hints) {
  Readings readings = all_readings(tensors, hints);
  if (!hints.family.empty()) {
    const Family& family = family_named(hints.family);
    const auto is_other = [&](const Reading& reading) {
      return reading.family != family.name && reading.family != family.looks_like;
    };
    if (std::ranges::all_of(readings, is_other)) {
      Hints unnamed = hints;
      unnamed.family.clear();
      throw_unknown(tensors, hints, all_readings(tensors, unnamed));
    }
    std::erase_if(readings, is_other);
    for (Reading& reading : readings) reading.family = family.name;
  }
  if (readings.empty()) throw_unknown(tensors, hints, {});
  if (hints.keypoint_count > 0) {
    prefer(readings,
           [&](const Reading& r) { return r.heads.keypoint_count == hints.keypoint_count; });
  }
  if (hints.class_count > 0) {
    prefer(readings, [&](const Reading& r) { return r.heads.class_count == hints.class_count; });
  }
  prefer(readings, is_like_coco);
  prefer(readings, [](const Reading& reading) { return reading.is_customary; });

  const Reading& first = readings.front();
  const auto agrees = [&](const Reading& reading) {
    return reading.family == first.family && reading.heads.class_count == first.heads.class_count;
  };
  if (!std::ranges::all_of(readings, agrees)) {
    throw Error("E551",
                fmt::format("the tensors ({}) may be those of {}", listed(tensors),
                            choices_among(readings)),
                "Set 'family' or 'class_count'.");
  }
  if (first.heads.class_count > kMostClasses) {
    throw Error("E550",
                fmt::format("as {}, the model has {} classes, and the limit is {}", first.family,
                            first.heads.class_count, kMostClasses),
                "Export it with fewer.");
  }
  return first;
}

}  // namespace framelane::vision::decode
