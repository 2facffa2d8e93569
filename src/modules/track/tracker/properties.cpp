#include "modules/track/tracker/properties.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/keypoint_sigmas.h"
#include "core/property_specs.h"
#include "modules/track/tracker/presets.h"

namespace framelane::track {
namespace {

float number_or(const Properties& properties, std::string_view name, float usual) {
  return properties.has(name) ? static_cast<float>(properties.number(name)) : usual;
}

void set_sigmas(const Properties& properties, Settings& settings) {
  std::span<const double> sigmas = kCocoSigmas;
  if (properties.has("sigmas")) sigmas = properties.numbers("sigmas");
  if (sigmas.empty() || sigmas.size() > kMostSigmas) {
    throw Error(
        "E410",
        fmt::format("'sigmas' has {} numbers; expected 1 to {}", sigmas.size(), kMostSigmas),
        "Give one for each keypoint, or one for all.");
  }
  std::ranges::copy(sigmas, settings.sigmas);
  settings.sigma_count = static_cast<int>(sigmas.size());
  settings.other_sigma = sigmas.size() == 1 ? sigmas.front() : kOtherSigma;
}

}  // namespace

std::vector<PropertySpec> track_properties() {
  constexpr double kMostScore = 1000;
  return {
      {.name = "preset",
       .type = PropertyType::Choice,
       .default_value = "default",
       .choices = {"default", "agile"},
       .help =
           "default suits steady motion, as of walkers and traffic; agile suits dance and sport."},
      derived_property(
          "score_scale", PropertyType::Float,
          "What the detector's scores reach where YOLO's reach 1. Unset, Detect tells, "
          "or else each stream's scores do.",
          0.01, kMostScore),
      derived_property("threshold", PropertyType::Float,
                       "The least score that starts a track or keeps one alive. It overrules "
                       "score_scale. Unset, it suits the preset and the scale.",
                       0.001, kMostScore),
      derived_property("low_threshold", PropertyType::Float,
                       "The least score that continues a track. Unset, it suits the preset and the "
                       "scale.",
                       0, kMostScore),
      derived_property("max_lost", PropertyType::Float,
                       "Seconds for which a track outlives its last score that reached the "
                       "threshold. Unset, it suits the preset.",
                       0, 60),
      derived_property("sigmas", PropertyType::Numbers,
                       "For OKS: one for each keypoint, or one for all. Unset, they are COCO's for "
                       "17 keypoints, and else 0.05.",
                       0.001, 1),
      integer_property("max_tracks", 512, 1, 4096,
                       "The most tracks of a stream, lost ones included. Beyond it the weakest are "
                       "dropped, with a warning."),
      flag_property(
          "smooth", true,
          "Whether boxes and keypoints are filtered. Otherwise they are the detection's.")};
}

void derive_values(Derivation& derivation) {
  const Properties& notes = derivation.contract.notes;
  if (notes.has("score_scale")) {
    derivation.suggest("score_scale", notes.number("score_scale"), "the range of the scores");
  }
  const Settings settings = make_settings(derivation.properties());
  if (settings.birth_score > 0 && settings.least_score > settings.birth_score) {
    throw Error("E411",
                fmt::format("'low_threshold' is {}; expected at most 'threshold', which is {}",
                            settings.least_score, settings.birth_score),
                "Lower it, or leave it out.");
  }
  const float strictest = std::max(settings.birth_score, settings.least_score);
  if (notes.has("family") && strictest > 1) {
    throw Error(
        "E411",
        fmt::format("a threshold is {}; expected at most 1, as Detect's scores are", strictest),
        "Give a fraction, such as 0.5.");
  }
  if (notes.has("keypoint_count")) {
    check_keypoint_count(derivation.properties(), notes.integer("keypoint_count"));
  }
}

Settings make_settings(const Properties& properties) {
  const Preset preset = properties.text("preset") == "agile" ? Preset::Agile : Preset::Default;
  Settings settings{.for_boxes = box_tuning(preset),
                    .for_poses = pose_tuning(preset),
                    .score_scale = number_or(properties, "score_scale", 0),
                    .birth_score = number_or(properties, "threshold", 0),
                    .least_score = number_or(properties, "low_threshold", -1),
                    .max_tracks = static_cast<int>(properties.integer("max_tracks")),
                    .smooths = properties.flag("smooth")};
  for (Tuning* tuning : {&settings.for_boxes, &settings.for_poses}) {
    tuning->patience = number_or(properties, "max_lost", tuning->patience);
  }
  set_sigmas(properties, settings);
  return settings;
}

void check_keypoint_count(const Properties& properties, int64_t keypoint_count) {
  if (keypoint_count > kMostKeypoints) {
    throw Error("E412",
                fmt::format("the detections have {} keypoints; expected at most {}", keypoint_count,
                            kMostKeypoints),
                "Track their boxes, or fewer keypoints.");
  }
  const auto given = properties.has("sigmas") ? std::ssize(properties.numbers("sigmas")) : 1;
  if (given == 1 || given == keypoint_count || keypoint_count == 0) return;
  throw Error("E410",
              fmt::format("'sigmas' has {} numbers, for {} keypoints", given, keypoint_count),
              "Give one for each keypoint, or one for all.");
}

}  // namespace framelane::track
