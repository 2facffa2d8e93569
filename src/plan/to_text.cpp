// The plan for people: a table, a diagram and a Graphviz drawing.

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "framelane/derivation.h"
#include "framelane/plan.h"
#include "graph/text.h"
#include "plan/inserted_label.h"

namespace framelane {
namespace {

constexpr std::string_view kArrow = " → ";

size_t width_of(std::string_view text) {
  return text.size() - std::ranges::count_if(text, continues_character);
}

/// The length of the printable UTF-8 character that `text` starts with, or zero.
size_t printable_length(std::string_view text) {
  const auto lead = static_cast<unsigned char>(text[0]);
  if (lead < 0x80) return lead >= 0x20 && lead != 0x7F ? 1 : 0;
  const size_t length = lead < 0xE0 ? 2 : lead < 0xF0 ? 3 : 4;
  if (lead < 0xC2 || lead > 0xF4 || text.size() < length) return 0;
  return std::ranges::all_of(text.substr(1, length - 1), continues_character) ? length : 0;
}

/// `text` with a `?` for each control character and each byte that is not UTF-8.
std::string printable(std::string_view text) {
  std::string result;
  while (!text.empty()) {
    const size_t length = printable_length(text);
    result += length > 0 ? text.substr(0, length) : "?";
    text.remove_prefix(std::max<size_t>(length, 1));
  }
  return result;
}

/// For the inside of a quoted DOT string, which Graphviz limits in length.
std::string dot_text(std::string_view text) {
  constexpr size_t kLongest = 1000;
  std::string result;
  for (const char letter : printable(text.substr(0, kLongest))) {
    if (letter == '"' || letter == '\\') result += '\\';
    result += letter;
    if (letter == '&') result += "amp;";
  }
  return result;
}

/// Where a module's values came from, leaving out the defaults.
std::string origins_text(const PlanModule& module) {
  if (!module.contract) return {};
  std::string lines;
  for (const ValueOrigin& origin : module.contract->origins) {
    if (origin.source == "default") continue;
    std::string line =
        fmt::format("  {} = {}, from {}", origin.name, to_string(origin.value), origin.source);
    if (!origin.conflict.empty()) line += "; overrules " + origin.conflict;
    lines += printable(line) + "\n";
  }
  return lines.empty() ? "" : fmt::format("\nValues of {}:\n{}", printable(module.id), lines);
}

/// One path through the plan, with marks under the inserted steps.
class Branch {
 public:
  void add_step(const PlanStep& step) {
    const std::string label = step.inserted ? planner::inserted_label(step.id) : printable(step.id);
    if (step.inserted) {
      underline_.resize(width_, ' ');
      underline_.append(width_of(label), '~');
      marks_.resize(width_, ' ');
      marks_ += "(auto)";
    }
    append(label);
  }

  void add_edge(const PlanEdge& edge) {
    append(kArrow);
    memory_ += memory_.empty() ? "Memory: " : kArrow;
    memory_ += to_string(edge.memory);
  }

  std::string text() const {
    std::string lines;
    for (const std::string* line : {&flow_, &underline_, &marks_, &memory_}) {
      if (!line->empty()) lines += *line + "\n";
    }
    return lines;
  }

 private:
  void append(std::string_view text) {
    flow_ += text;
    width_ += width_of(text);
  }

  std::string flow_;
  size_t width_ = 0;
  std::string underline_;
  std::string marks_;
  std::string memory_;
};

}  // namespace

std::string plan_to_text(const Plan& plan) {
  if (plan.steps.empty()) return {};
  constexpr size_t kWidestColumn = 48;
  std::vector<std::array<std::string, 4>> rows{{"STEP", "TYPE", "DEVICE", "REASON"}};
  for (const PlanStep& step : plan.steps) {
    rows.push_back({printable(step.id), printable(step.type), std::string(to_string(step.device)),
                    printable(step.reason)});
  }
  std::array<size_t, 3> widths{};
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      widths[i] = std::min(std::max(widths[i], width_of(row[i])), kWidestColumn);
    }
  }
  std::string text;
  for (const auto& row : rows) {
    for (size_t i = 0; i < widths.size(); ++i) {
      text += row[i];
      text.append(widths[i] - std::min(widths[i], width_of(row[i])) + 2, ' ');
    }
    text += row.back() + "\n";
  }
  for (const PlanStep& step : plan.steps) {
    for (const PlanModule& module : step.modules) text += origins_text(module);
  }
  return text;
}

std::string plan_to_diagram(const Plan& plan) {
  std::vector<std::vector<const PlanEdge*>> undrawn(plan.steps.size());  // The first one last.
  for (auto edge = plan.edges.rbegin(); edge != plan.edges.rend(); ++edge) {
    undrawn[edge->from].push_back(&*edge);
  }
  std::vector<bool> drawn(plan.steps.size());
  std::string text;
  for (size_t start = 0; start < plan.steps.size(); ++start) {
    while (!drawn[start] || !undrawn[start].empty()) {
      Branch branch;
      branch.add_step(plan.steps[start]);
      drawn[start] = true;
      for (size_t at = start; !undrawn[at].empty();) {
        const PlanEdge& edge = *undrawn[at].back();
        undrawn[at].pop_back();
        at = edge.to;
        branch.add_edge(edge);
        branch.add_step(plan.steps[at]);
        if (drawn[at]) break;
        drawn[at] = true;
      }
      text += (text.empty() ? "" : "\n") + branch.text();
    }
  }
  return text;
}

std::string plan_to_dot(const Plan& plan) {
  std::string text = fmt::format("digraph \"{}\" {{\n", dot_text(plan.name));
  text += "  rankdir=LR;\n  node [shape=box, fontname=\"sans-serif\"];\n";
  text += "  edge [fontname=\"sans-serif\", fontsize=10];\n";
  for (size_t index = 0; index < plan.steps.size(); ++index) {
    const PlanStep& step = plan.steps[index];
    text += fmt::format(
        "  step{} [label=\"{}\\n{} on {}\", tooltip=\"{}\", style=\"rounded,filled{}\", "
        "fillcolor=\"{}\"];\n",
        index, dot_text(step.id), dot_text(step.type), to_string(step.device),
        dot_text(step.reason), step.inserted ? ",dashed" : "",
        step.device == DeviceKind::Cuda ? "#c9e8a8" : "#d6e6f5");
  }
  for (const PlanEdge& edge : plan.edges) {
    text += fmt::format("  step{} -> step{} [label=\"{}\"];\n", edge.from, edge.to,
                        to_string(edge.memory));
  }
  return text + "}\n";
}

}  // namespace framelane
