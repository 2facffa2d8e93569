#include "result.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <nlohmann/json.hpp>
#include <string_view>

#include "core/json_dump.h"

namespace framelane::bench {
namespace {

using Json = nlohmann::ordered_json;

std::string_view name_of(RowKind kind) {
  constexpr std::array kNames{"ours", "variant", "peer", "context", "floor"};
  return kNames.at(static_cast<size_t>(kind));
}

std::string_view name_of(Unit unit) {
  constexpr std::array kNames{"img/s", "µs/frame", "µs/step"};
  return kNames.at(static_cast<size_t>(unit));
}

std::vector<double> values_of(const Row& row, Unit unit) {
  std::vector<double> values;
  values.reserve(row.seconds.size());
  for (const double seconds : row.seconds) {
    values.push_back(unit == Unit::ImagesPerSecond ? 1 / seconds : seconds * 1e6);
  }
  return values;
}

const Row* fastest(const Result& result, RowKind kind) {
  const Row* best = nullptr;
  for (const Row& row : result.rows) {
    if (row.kind != kind || row.seconds.empty()) continue;
    if (best == nullptr || median(row.seconds) < median(best->seconds)) best = &row;
  }
  return best;
}

/// How many times faster than `row` Framelane is.
double speed_over(const Result& result, const Row& row) {
  return median(row.seconds) / median(fastest(result, RowKind::Ours)->seconds);
}

bool has_every_peer(const Result& result) {
  return std::none_of(result.rows.begin(), result.rows.end(), [](const Row& row) {
    return row.kind == RowKind::Peer && row.seconds.empty();
  });
}

std::string rounded(double value) {
  const bool whole = value >= 100 || value == static_cast<int>(value);
  return fmt::format("{:.{}f}", value, whole ? 0 : value >= 1 ? 1 : 3);
}

std::string row_line(const Result& result, const Row& row) {
  std::string line = fmt::format("  {:<8}{:<32}", name_of(row.kind), row.name);
  if (row.seconds.empty()) return line + row.note + "\n";
  const std::vector<double> values = values_of(row, result.unit);
  const auto [low, high] = std::minmax_element(values.begin(), values.end());
  const std::string ratio =
      row.kind == RowKind::Ours ? "" : fmt::format("{:.2f}x", speed_over(result, row));
  line += fmt::format("{:>9}  {:<18}{:>9}  {}", rounded(median(values)),
                      rounded(*low) + " to " + rounded(*high), ratio, row.note);
  return line.erase(line.find_last_not_of(' ') + 1) + "\n";
}

/// What `must` and `aim` are compared with.
std::optional<double> achieved(const Result& result) {
  if (result.targets_are_absolute) {
    return median(values_of(*fastest(result, RowKind::Ours), result.unit));
  }
  const Row* peer = fastest(result, RowKind::Peer);
  return peer != nullptr ? std::optional(speed_over(result, *peer)) : std::nullopt;
}

bool targets_are_times(const Result& result) {
  return result.targets_are_absolute && result.unit != Unit::ImagesPerSecond;
}

bool meets(const Result& result, double figure, double target) {
  return targets_are_times(result) ? figure <= target : figure >= target;
}

/// What a variant adds to the figure that the aim is compared with.
double aim_gain(const Result& result) {
  const Row* variant = result.aim_counts_variants ? fastest(result, RowKind::Variant) : nullptr;
  return variant != nullptr ? std::max(1.0, 1 / speed_over(result, *variant)) : 1;
}

std::string verdict_line(const Result& result) {
  const std::optional<double> figure = achieved(result);
  if (!figure) return "  must and aim: not judged, as no peer was measured\n";
  const char* suffix = targets_are_times(result) ? " µs" : result.targets_are_absolute ? "/s" : "x";
  const std::string headline =
      result.targets_are_absolute
          ? rounded(*figure) + suffix
          : fmt::format("{:.2f}x {}{}", *figure, fastest(result, RowKind::Peer)->name,
                        has_every_peer(result) ? "" : " (not every peer was measured)");
  const auto verdict = [&](double target, double gain) {
    return fmt::format("({}{}) {}", target, suffix,
                       meets(result, *figure * gain, target) ? "met" : "NOT MET");
  };
  return fmt::format("  {}: must {}, aim{} {}\n", headline, verdict(result.must, 1),
                     aim_gain(result) > 1 ? " with the variant" : "",
                     verdict(result.aim, aim_gain(result)));
}

Json row_json(const Result& result, const Row& row) {
  Json json{{"name", row.name}, {"kind", name_of(row.kind)}, {"note", row.note}};
  const std::vector<double> values = values_of(row, result.unit);
  json["samples"] = values;
  json["median"] = values.empty() ? Json() : Json(median(values));
  json["ratio"] = values.empty() ? Json() : Json(speed_over(result, row));
  return json;
}

Json result_json(const Result& result) {
  Json json{{"workload", result.workload},  {"title", result.title}, {"hardware", result.hardware},
            {"unit", name_of(result.unit)}, {"rows", Json::array()}, {"figures", Json::array()},
            {"checks", Json::array()}};
  for (const Row& row : result.rows) json["rows"].push_back(row_json(result, row));
  for (const auto& [name, value, unit] : result.figures) {
    json["figures"].push_back({{"name", name}, {"value", value}, {"unit", unit}});
  }
  for (const auto& [what, passed] : result.checks) {
    json["checks"].push_back({{"what", what}, {"passed", passed}});
  }
  const Row* peer = fastest(result, RowKind::Peer);
  const char* key = targets_are_times(result)     ? "microseconds"
                    : result.targets_are_absolute ? "rate"
                                                  : "ratio";
  const auto target = [&, figure = achieved(result)](double wanted, double gain) {
    return Json{{key, wanted},
                {"met", figure ? Json(meets(result, *figure * gain, wanted)) : Json()}};
  };
  json["best_peer"] = peer == nullptr ? Json() : Json(peer->name);
  json["must"] = target(result.must, 1);
  json["aim"] = target(result.aim, aim_gain(result));
  return json;
}

}  // namespace

bool Result::is_correct() const {
  return std::all_of(checks.begin(), checks.end(), [](const Check& check) { return check.passed; });
}

double median(std::vector<double> values) {
  std::sort(values.begin(), values.end());
  return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

std::string to_text(const Result& result) {
  std::string text =
      fmt::format("{}: {}\n  on {}\n", result.workload, result.title, result.hardware);
  text +=
      fmt::format("  {:<40}{:>9}  {:<18}{:>9}\n", "", name_of(result.unit), "spread", "our speed");
  for (const Row& row : result.rows) text += row_line(result, row);
  for (const auto& [name, value, unit] : result.figures) {
    text += fmt::format("  {}: {}{}{}\n", name, rounded(value), unit.empty() ? "" : " ", unit);
  }
  for (const auto& [what, passed] : result.checks) {
    text += fmt::format("  check {}: {}\n", passed ? "passed" : "FAILED", what);
  }
  return text + verdict_line(result);
}

std::string to_json(const std::vector<Result>& results) {
  Json json = Json::array();
  for (const Result& result : results) json.push_back(result_json(result));
  return dump_json(json) + '\n';
}

}  // namespace framelane::bench
