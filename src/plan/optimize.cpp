// Settles where everything runs, and gives or applies the advice on that.

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/pinned_source.h"
#include "core/text.h"
#include "plan/advise.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

/// Each remedy is tried on a plan of its own, so a huge pipeline gets fewer tries.
constexpr size_t kMostNodesTried = 50'000;

Draft lay_out(Draft draft, Registry& registry, const PlanOptions& options) {
  draft = place(std::move(draft), options);
  return has_errors(draft.issues) ? draft : bridge(std::move(draft), registry);
}

bool asks_for_gpu(const Node& node) {
  const auto is_on_gpu = [](const Pin& pin) { return pin.memory == PinMemory::CudaDevice; };
  return node.pinned == DeviceKind::Cuda || std::ranges::any_of(node.pins.inputs, is_on_gpu) ||
         std::ranges::any_of(node.pins.outputs, is_on_gpu);
}

Draft with_remedy(Draft draft, const Remedy& remedy) {
  const std::set moved(remedy.moved_to_gpu.begin(), remedy.moved_to_gpu.end());
  const std::set removed(remedy.removed_copies.begin(), remedy.removed_copies.end());
  Rewriter rewriter(draft);
  while (auto node = rewriter.next()) {
    const std::string& id = node->module.id;
    if (removed.contains(id)) {
      rewriter.replace(std::vector(node->pins.outputs.size(), *node->inputs[0]));
      continue;
    }
    if (moved.contains(id)) node->pinned = DeviceKind::Cuda;
    if (id == remedy.pinned_source) {
      node->module.properties.set(std::string(kUsePinnedMemory), true);
      configure(*node);
    }
    rewriter.keep(std::move(*node));
  }
  return draft;
}

/// For each input that hands frames to the host program, whether that can read them.
std::vector<bool> readable_at_ports(const Draft& draft) {
  std::vector<bool> readable;
  for (const Node& node : draft.nodes) {
    for (const auto& input : node.inputs) {
      if (!node.schema().has_port || !input) continue;
      readable.push_back(is_host_readable(draft.flow(*input).memory));
    }
  }
  return readable;
}

/// A draft before and after it is laid out, with the advice on it.
class Optimizer {
 public:
  Optimizer(Draft draft, Registry& registry, PlanOptions options)
      : registry_(registry), options_(std::move(options)), unplaced_(std::move(draft)) {
    adopt(lay_out(unplaced_, registry_, options_));
  }

  void apply_remedies() {
    std::vector<Remedy> tried;
    while (tried.size() * unplaced_.nodes.size() < kMostNodesTried) {
      const auto next = std::ranges::find_if(advice_, [&](const Advice& advice) {
        return advice.remedy && std::ranges::count(tried, *advice.remedy) == 0;
      });
      if (next == advice_.end()) break;
      attempt(tried.emplace_back(*next->remedy), next->issues[0].location);
    }
  }

  /// What was changed, and then the advice that is left.
  Diagnostics report() const {
    Diagnostics issues = changes_;
    for (const Advice& advice : advice_) {
      issues.insert(issues.end(), advice.issues.begin(), advice.issues.end());
    }
    return issues;
  }

  Draft take_draft() {
    for (Node& node : placed_.nodes) {
      if (moved_.contains(node.module.id)) node.why_placed = "moved to the GPU by --optimize";
    }
    return std::move(placed_);
  }

 private:
  void adopt(Draft placed) {
    placed_ = std::move(placed);
    if (!has_errors(placed_.issues)) advice_ = find_advice(placed_, registry_);
  }

  /// Keeps the change only if it saves what it should, and no port gets another kind of memory.
  void attempt(const Remedy& remedy, Location location) {
    Draft changed = with_remedy(unplaced_, remedy);
    Draft placed = lay_out(changed, registry_, options_);
    if (has_errors(placed.issues) || readable_at_ports(placed) != readable_at_ports(placed_))
      return;
    const size_t before = count_transfers(placed_);
    const size_t after = count_transfers(placed);
    if (after > before || (after == before && remedy.pinned_source.empty())) return;

    std::string message = "Optimized: " + remedy.summary;
    if (after < before) message += ". This saves " + count_of(before - after, "memory transfer");
    changes_.push_back({Severity::Info, "I_OPTIMIZED", std::move(location), message + "."});
    moved_.insert(remedy.moved_to_gpu.begin(), remedy.moved_to_gpu.end());
    unplaced_ = std::move(changed);
    adopt(std::move(placed));
  }

  Registry& registry_;
  const PlanOptions options_;
  Draft unplaced_;
  Draft placed_;
  std::vector<Advice> advice_;
  Diagnostics changes_;
  std::set<std::string> moved_;
};

}  // namespace

Draft optimize(Draft draft, Registry& registry, const PlanOptions& options) {
  // A pipeline that was written for a GPU gets its advice on a machine with none too.
  const bool pretends = options.device == DeviceChoice::Auto && !options.no_gpu_reason.empty() &&
                        std::ranges::any_of(draft.nodes, asks_for_gpu);
  PlanOptions advised_options = options;
  if (pretends) advised_options.no_gpu_reason.clear();
  Optimizer optimizer(draft, registry, std::move(advised_options));
  if (options.optimize) optimizer.apply_remedies();

  Diagnostics report = optimizer.report();
  draft = pretends ? lay_out(std::move(draft), registry, options) : optimizer.take_draft();
  if (has_errors(draft.issues)) return draft;
  for (Diagnostic& issue : report) {
    if (pretends && issue.code != "S001")
      issue.message += " That holds with a GPU; none is in use.";
  }
  if (options.optimize && (report.empty() || report[0].code != "I_OPTIMIZED")) {
    report.push_back({Severity::Info, "I_OPTIMIZED", {}, "--optimize found nothing to change."});
  }
  draft.issues.insert(draft.issues.end(), report.begin(), report.end());
  return draft;
}

}  // namespace framelane::planner
