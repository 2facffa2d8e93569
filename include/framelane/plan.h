#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framelane/graph.h"
#include "framelane/registry.h"

namespace framelane {

enum class DeviceChoice {
  Auto,  ///< The GPU wherever it pays for its start-up and copies.
  Cpu,
  Cuda,  ///< The GPU for everything that can run there and is not pinned elsewhere.
};

struct PlanOptions {
  DeviceChoice device = DeviceChoice::Auto;
  /// Why no GPU can be used; empty when one can. Only DeviceChoice::Auto reads it.
  std::string no_gpu_reason;
  int threads = 1;                      ///< What the CPU has to offer, for placement.
  std::optional<uint64_t> frame_limit;  ///< For each source.
  bool strict = false;                  ///< Unknown properties are errors.
  Optimisations optimisations;
  bool optimize = false;  ///< Applies the advice, and says what changed.
};

struct PlanModule {
  std::string id;
  const ModuleSchema* schema = nullptr;
  Properties properties;  ///< Checked and complete.
  Facts facts;
  bool inserted = false;
  /// Null unless it derives values, follows a module that does, or is a composite's part.
  std::shared_ptr<const Contract> contract;
};

struct PlanStep {
  std::string id;
  std::string type;
  DeviceKind device = DeviceKind::Cpu;
  bool inserted = false;
  std::string reason;
  /// One module, or fused ones in the order they apply.
  std::vector<PlanModule> modules;
  Pins pins;
  /// A decoder's only consumer, when that is an image operation that may tolerate a reduced size.
  std::optional<PlanModule> reduces_for;
  /// Whether its device work joins the graph of the step that feeds it.
  bool joins_graph = false;
};

/// Each input pin has at most one edge; an output pin may have many.
struct PlanEdge {
  size_t from = 0;
  int from_pin = 0;
  size_t to = 0;
  int to_pin = 0;
  KindSet kinds;
  MemoryType memory = MemoryType::Host;
};

struct Plan {
  std::string name;
  /// Producers come before their consumers. Empty when `issues` has errors.
  std::vector<PlanStep> steps;
  std::vector<PlanEdge> edges;
  /// Errors, warnings, and an Info for each insertion ("Auto-inserting ...").
  Diagnostics issues;
  GraphSettings settings;

  bool is_valid() const { return !has_errors(issues); }
  bool uses_cuda() const;
};

/// Checks `graph` and decides every step. Makes no CUDA call and never throws for a bad graph.
/// The plan points into `registry`.
Plan make_plan(const Graph& graph, Registry& registry, const PlanOptions& options);

/// A table of the steps with their reasons.
std::string plan_to_text(const Plan& plan);
/// The flow in a few lines, such as `generator → [H2D] → blur → [D2H] → encoder`.
std::string plan_to_diagram(const Plan& plan);
std::string plan_to_json(const Plan& plan);
std::string plan_to_dot(const Plan& plan);
/// The verdict on `graph`, whose plan this is, in the shape of ApraPipes's `validate --json`.
std::string validation_to_json(const Graph& graph, const Plan& plan);

}  // namespace framelane
