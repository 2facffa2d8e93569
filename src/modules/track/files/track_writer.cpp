#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "core/text.h"
#include "framelane/derivation.h"
#include "framelane/detections.h"
#include "framelane/module.h"
#include "framelane/records.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/record_json.h"
#include "modules/io/write_steps.h"
#include "modules/io/writer_properties.h"

namespace framelane::track_files {
namespace {

/// Left, top, width and height, less the digits that are only the noise of a float's corners.
std::array<double, 4> mot_box(const kernel::Detection& box) {
  const float largest =
      std::max({std::abs(box.x1), std::abs(box.y1), std::abs(box.x2), std::abs(box.y2)});
  const double steps = largest < 2 ? 1e6 : 1e3;
  std::array<double, 4> values{box.x1, box.y1, double{box.x2} - box.x1, double{box.y2} - box.y1};
  for (double& value : values) value = std::round(value * steps) / steps;
  return values;
}

/// Evaluators read column 8 as a class and 9 as a visibility, so the detection's index is in 10.
std::string mot_rows(const FrameData& frame) {
  const kernel::DetectionList list = detections_in(frame.payload);
  const auto count = static_cast<int>(record_bytes(frame.payload).size() / list.record_bytes());
  std::string rows;
  const auto out = std::back_inserter(rows);
  for (int index = 0; index < count; ++index) {
    fmt::format_to(out, "{},{},{},{}", frame.info.index + 1,
                   list.has_tags ? list.tag(index).id : -1, fmt::join(mot_box(list[index]), ","),
                   list[index].score);
    if (list.has_tags || list.keypoint_count < 2) {
      fmt::format_to(out, ",-1,-1,{}", list.has_tags ? list.tag(index).detection : -1);
    } else {
      for (const auto& point : std::span(list.keypoints(index), list.keypoint_count)) {
        fmt::format_to(out, ",{},{},{}", point.x, point.y, point.confidence);
      }
    }
    rows += '\n';
  }
  return rows;
}

constexpr std::array<io::OutputFormat, 2> kFormats{{
    {"mot", "txt", {FrameKind::Records}, "", true, "csv", mot_rows},
    {"jsonl",
     "jsonl",
     {FrameKind::Records},
     "",
     true,
     "ndjson",
     io::records_to_json_line_with_stream},
}};
constexpr const io::OutputFormat& kMot = kFormats[0];
constexpr const io::OutputFormat& kJsonLines = kFormats[1];

const io::OutputFormat& format_of(const Properties& properties) {
  if (properties.has("format")) return properties.text("format") == kMot.name ? kMot : kJsonLines;
  const std::string path = io::output_template(properties);
  for (const io::OutputFormat& format : kFormats) {
    for (const std::string_view extension : {format.extension, format.other_extension}) {
      if (lower_case(path).ends_with('.' + std::string(extension))) return format;
    }
  }
  if (path.ends_with("{ext}") || is_stream(path)) return kJsonLines;
  throw Error("E610", fmt::format("'{}' does not end in the extension of a known format", path),
              "End it with .txt for MOTChallenge or .jsonl for JSON Lines, or set format.");
}

io::OutputTarget target_of(const Properties& properties) {
  return {properties, format_of(properties)};
}

Facts probe(const Properties& properties) {
  return io::writer_facts(properties, target_of(properties));
}

void derive(Derivation& derivation) {
  const io::OutputTarget target = target_of(derivation.properties());
  const uint32_t streams = derivation.arriving.stream_count;
  if (streams < 2 || &target.format() != &kMot || !target.gathers()) return;
  throw Error("E426",
              fmt::format("{} streams arrive, but MOTChallenge text holds only one, and all would "
                          "go to '{}'",
                          streams, derivation.properties().text("path")),
              "Put {name} or {dir} in the path for a file each, or write .jsonl.");
}

Stages create(const StepSetup& setup) {
  return io::make_write_stages(target_of(setup.properties), setup);
}

std::vector<PropertySpec> properties() {
  std::vector<PropertySpec> specs{
      {.name = "path",
       .key_class = KeyClass::Required,
       .help = "A file name, which may have {name} or {dir} in it, a folder, or - for standard "
               "output. .txt is MOTChallenge text; .jsonl, a folder and - are JSON Lines."},
      io::format_property(kFormats)};
  std::ranges::move(io::overwrite_properties(), std::back_inserter(specs));
  return specs;
}

const Registration kTrackWriter([](Registry& registry) {
  registry.add(
      {.name = "TrackWriter",
       .category = Category::Sink,
       .help = "Writes tracks, or detections, as MOTChallenge text or JSON Lines. Files appear "
               "whole or not at all.",
       .tags = {"function:write", "backend:cpu"},
       .pins = {.inputs =
                    {{.name = "input", .kinds = {FrameKind::Records}, .memory = PinMemory::Host}}},
       .properties = properties(),
       .probe = probe,
       .derive = derive,
       .create = create});
});

}  // namespace
}  // namespace framelane::track_files
