#include "modules/vision/decode/settings.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "modules/vision/decode/kernel/results.h"
#include "modules/vision/decode/labels.h"

namespace framelane::vision::decode {
namespace {

int integer_or_zero(const Properties& properties, std::string_view name) {
  return properties.has(name) ? static_cast<int>(properties.integer(name)) : 0;
}

}  // namespace

std::string text_or_empty(const Properties& properties, std::string_view name) {
  return properties.has(name) ? properties.text(name) : "";
}

Hints hints_in(const Properties& properties) {
  Hints hints{integer_or_zero(properties, "input_width"),
              integer_or_zero(properties, "input_height"), text_or_empty(properties, "family"),
              integer_or_zero(properties, "class_count"),
              integer_or_zero(properties, "keypoint_count")};
  if (properties.has("strides")) hints.strides = properties.numbers("strides");
  const auto is_whole = [](double stride) { return stride >= 1 && stride == std::floor(stride); };
  if (hints.strides.size() > kMostGrids || !std::ranges::all_of(hints.strides, is_whole)) {
    throw Error("E552", fmt::format("'strides' must be at most {} whole numbers", kMostGrids),
                "Give such as strides=8,16,32, or leave it out.");
  }
  return hints;
}

Settings make_settings(const Properties& properties, const Contract& contract) {
  Settings settings{.heads = read_tensors(contract.inputs, hints_in(properties)).heads,
                    .per_class = properties.flag("per_class"),
                    .writes_sima = properties.text("output") == "sima"};
  Heads& heads = settings.heads;
  heads.has_logits = properties.text("scores") == "logits";
  for (int grid = 0; heads.box_coding == BoxCoding::Anchored && grid < heads.grid_count; ++grid) {
    heads.grids[grid].anchor_width = properties.numbers("anchors")[2 * grid];
    heads.grids[grid].anchor_height = properties.numbers("anchors")[2 * grid + 1];
  }
  if (properties.text("suppression") == "none") settings.suppression = Suppression::None;
  if (properties.text("suppression") == "oks") {
    settings.suppression = Suppression::Oks;
    const std::vector<double>& sigmas = properties.numbers("sigmas");
    std::ranges::fill(settings.sigmas, sigmas.front());
    std::ranges::copy(sigmas, settings.sigmas);
  }
  const std::vector<int> wanted =
      classes_named(text_or_empty(properties, "classes"),
                    labels_in_lines(text_or_empty(contract.notes, "labels")), heads.class_count);
  if (!wanted.empty()) std::ranges::fill(settings.unwanted_classes, ~0U);
  for (const int number : wanted) settings.unwanted_classes[number / 32] &= ~(1U << number % 32);
  set_live_values(properties, settings);
  return settings;
}

void set_live_values(const Properties& properties, Settings& settings) {
  constexpr int kLeastPeaks = 128;
  settings.threshold = properties.number(
      properties.has("confidenceThreshold") ? "confidenceThreshold" : "threshold");
  settings.overlap = properties.number("overlap");
  settings.top_k = properties.integer("top_k");
  settings.candidate_room = settings.heads.box_coding == BoxCoding::Peaks
                                ? std::max(settings.top_k, kLeastPeaks)
                                : settings.heads.candidate_count;
}

TensorSpec sima_records(const Settings& settings) {
  const size_t slot = sizeof(SimaBox) + sima_keypoint_count(settings.heads) * sizeof(SimaKeypoint);
  return {.name = "boxes",
          .element = ElementType::U8,
          .shape = {static_cast<int64_t>(sizeof(uint32_t) + settings.top_k * slot)}};
}

}  // namespace framelane::vision::decode
