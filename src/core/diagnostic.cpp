#include "framelane/diagnostic.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "core/passwords.h"
#include "core/text.h"

namespace framelane {
namespace {

constexpr size_t kLongestComparedName = 128;

/// Insertions, deletions, replacements and swaps of neighbours.
size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<size_t> before(b.size() + 1);
  std::vector<size_t> above(b.size() + 1);
  std::vector<size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), size_t{0});
  for (size_t i = 1; i <= a.size(); ++i) {
    before.swap(above);
    above.swap(row);
    row[0] = i;
    for (size_t j = 1; j <= b.size(); ++j) {
      const size_t replace = above[j - 1] + (a[i - 1] == b[j - 1] ? 0 : 1);
      row[j] = std::min({above[j] + 1, row[j - 1] + 1, replace});
      if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1]) {
        row[j] = std::min(row[j], before[j - 2] + 1);
      }
    }
  }
  return row[b.size()];
}

}  // namespace

std::string_view to_string(Severity severity) {
  switch (severity) {
    case Severity::Info:
      return "info";
    case Severity::Warning:
      return "warning";
    case Severity::Error:
      break;
  }
  return "error";
}

std::string to_string(const Diagnostic& diagnostic) {
  const auto [severity, code, location, message, fix] = without_passwords(diagnostic);
  std::string text = location.file;
  if (!text.empty()) {
    if (location.line > 0) text += fmt::format(":{}", location.line);
    if (location.column > 0) text += fmt::format(":{}", location.column);
  } else if (location.column > 0) {
    if (location.line > 1) text += fmt::format("line {}, ", location.line);
    text += fmt::format("column {}", location.column);
  }
  if (!text.empty()) text += ": ";
  text += fmt::format("{} {}: ", to_string(severity), code);
  if (!location.path.empty()) text += location.path + ": ";
  text += message;
  if (!fix.empty()) text += "\n  fix: " + fix;
  return text;
}

bool has_errors(const Diagnostics& diagnostics) {
  return std::ranges::any_of(diagnostics,
                             [](const Diagnostic& one) { return one.severity == Severity::Error; });
}

std::string nearest_name(std::string_view name, std::span<const std::string> candidates) {
  if (name.empty() || name.size() > kLongestComparedName) return {};
  const std::string wanted = lower_case(name);
  const size_t tolerance = std::max<size_t>(wanted.size() > 3 ? 2 : 1, wanted.size() / 3);
  size_t best_distance = tolerance + 1;
  std::string best;
  for (const std::string& candidate : candidates) {
    if (candidate.size() > kLongestComparedName) continue;
    const std::string lowered = lower_case(candidate);
    size_t distance = edit_distance(wanted, lowered);
    const bool one_holds_other =
        std::min(wanted.size(), lowered.size()) >= 4 &&
        (lowered.find(wanted) != std::string::npos || wanted.find(lowered) != std::string::npos);
    if (one_holds_other) distance = std::min(distance, tolerance);
    if (distance < best_distance) {
      best_distance = distance;
      best = candidate;
    }
  }
  return best;
}

Error::Error(Diagnostic diagnostic)
    : std::runtime_error(without_passwords(diagnostic.message)),
      diagnostic_(without_passwords(std::move(diagnostic))) {}

Error::Error(std::string code, std::string message, std::string fix)
    : Error(Diagnostic{
          .code = std::move(code), .message = std::move(message), .fix = std::move(fix)}) {}

}  // namespace framelane
