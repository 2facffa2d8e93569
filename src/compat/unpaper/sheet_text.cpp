#include "compat/unpaper/sheet_text.h"

#include <fmt/format.h>

#include <algorithm>
#include <numbers>

namespace framelane::unpaper {
namespace {

using Box = ScanFindings::Box;
using Point = std::array<int, 2>;

constexpr std::string_view kEdgesDisagree = "out of deviation range - NO ROTATING\n";

std::string text_of(const Box& box) { return fmt::format("[{}]", fmt::join(box, ",")); }
std::string text_of(const Point& point) { return fmt::format("({},{})", point[0], point[1]); }

std::string input_names(const Sheet& sheet) {
  std::vector<std::string> names;
  for (const Input& input : sheet.inputs) {
    std::string& name = names.emplace_back(input.blank ? "<blank>" : input.path);
    if (!input.blank && input.page > 0) name += fmt::format("[{}]", input.page);
  }
  return fmt::to_string(fmt::join(names, ", "));
}

std::string output_names(const Sheet& sheet) {
  if (sheet.outputs.front() == sheet.outputs.back()) return sheet.outputs.front();
  return fmt::to_string(fmt::join(sheet.outputs, ", "));
}

std::string headline(const Sheet& sheet, const Options& options) {
  return fmt::format("Processing sheet{}: {} -> {}\n",
                     options.patterns ? fmt::format(" #{}", sheet.number) : "", input_names(sheet),
                     output_names(sheet));
}

std::string files_text(const Sheet& sheet) {
  const auto plural = [](size_t count) { return count > 1 ? "s" : ""; };
  return fmt::format("input-file{0} for sheet {2}: {3}\noutput-file{1} for sheet {2}: {4}\n",
                     plural(sheet.inputs.size()), plural(sheet.outputs.size()), sheet.number,
                     input_names(sheet), output_names(sheet));
}

std::string masks_text(const std::vector<ScanFindings::MaskScan>& scans) {
  std::string text;
  for (const auto& scan : scans) {
    text += fmt::format("auto-masking {}: {}{}\n", text_of(scan.point), fmt::join(scan.mask, ","),
                        scan.out_of_range ? " (invalid detection, using full page size)" : "");
  }
  return text;
}

/// Where a centring puts the middle of its mask, which is the scan point.
Point target_of(const ScanFindings::Move& move) {
  const auto [left, top, right, bottom] = move.from;
  return {move.to[0] + (right - left + 1) / 2, move.to[1] + (bottom - top + 1) / 2};
}

Point scan_point(const ScanFindings& findings, size_t mask) {
  if (mask < findings.masks_before_deskew.size()) return findings.masks_before_deskew[mask].point;
  return mask < findings.centerings.size() ? target_of(findings.centerings[mask]) : Point{};
}

double deviation_limit(const Options& options) {
  const auto given = options.settings.find("deskew_deviation");
  const double degrees =
      given != options.settings.end() ? std::get<double>(given->second.value) : 1;
  return degrees * std::numbers::pi / 180;
}

std::string skew_text(const ScanFindings::Skew& skew, const Point& point, double limit) {
  constexpr std::array kEdgeNames{"left", "top", "right", "bottom"};
  std::string text;
  for (size_t edge = 0; edge < kEdgeNames.size(); ++edge) {
    if (const std::optional<float> angle = skew.edges[edge]) {
      text += fmt::format("detected rotation {}: {}: {:f}\n", kEdgeNames[edge], text_of(skew.mask),
                          *angle);
    }
  }
  text += fmt::format(
      "rotation average: {:f}  deviation: {:f}  rotation-scan-deviation (maximum): {:f}  {}\n",
      skew.mean, skew.deviation, limit, text_of(skew.mask));
  if (skew.edges_disagree) text += kEdgesDisagree;
  return text +
         fmt::format("rotate {}: {:f}\n", text_of(point), skew.edges_disagree ? 0 : skew.mean);
}

std::string move_text(std::string_view verb, const ScanFindings::Move& move, const Point& point) {
  return fmt::format("{} mask {} {}: {}, {}{}\n", verb, text_of(move.from), text_of(point),
                     move.to[0] - move.from[0], move.to[1] - move.from[1],
                     move.done ? "" : " - NO CENTERING (would shift area outside visible image)");
}

std::string borders_text(const ScanFindings& findings) {
  std::string text;
  for (size_t frame = 0; frame < findings.contents.size(); ++frame) {
    const auto [left, top, right, bottom] = findings.contents[frame];
    text +=
        fmt::format("border detected: ({},{},{},{}) in {}\n", left, top, findings.width - 1 - right,
                    findings.height - 1 - bottom, text_of(findings.border_frames[frame]));
  }
  for (const auto& move : findings.alignments) text += move_text("aligning", move, move.to);
  return text;
}

std::string findings_text(const ScanFindings& findings, const Options& options) {
  std::string text = fmt::format("sheet size: {}x{}\n...\n", findings.width, findings.height);
  for (const Box& area : findings.black_areas) {
    text += fmt::format("black-area flood-fill: {}\n", text_of(area));
  }
  text += masks_text(findings.masks_before_gray_filter);
  text += masks_text(findings.masks_before_deskew);
  for (size_t mask = 0; mask < findings.skews.size(); ++mask) {
    text += skew_text(findings.skews[mask], scan_point(findings, mask), deviation_limit(options));
  }
  text += masks_text(findings.masks_before_centering);
  for (const auto& move : findings.centerings)
    text += move_text("centering", move, target_of(move));
  return text + borders_text(findings) + (options.test_only ? "" : "writing output.\n");
}

}  // namespace

std::string sheet_text(const Sheet& sheet, const ScanFindings* findings, const Options& options) {
  if (options.verbosity == Verbosity::Quiet) return {};
  std::string text = headline(sheet, options);
  if (options.verbosity >= Verbosity::Verbose) {
    text = fmt::format("\n{:-<79}\n{}{}", "", text, files_text(sheet));
    return findings != nullptr ? text + findings_text(*findings, options) : text;
  }
  if (findings == nullptr) return text;
  for (const auto& skew : findings->skews) {
    if (skew.edges_disagree) text += kEdgesDisagree;
  }
  return text;
}

}  // namespace framelane::unpaper
