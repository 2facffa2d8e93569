#include "plan/advise.h"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/pinned_source.h"
#include "core/text.h"
#include "framelane/module_query.h"
#include "graph/text.h"
#include "plan/inserted_label.h"
#include "plan/pin_memory.h"
#include "plan/place.h"

namespace framelane::planner {
namespace {

using Path = std::vector<size_t>;

/// Records and packets are so small that their copies do not matter.
bool is_raw(const Flow& flow) {
  return flow.kinds.contains(FrameKind::Image) || flow.kinds.contains(FrameKind::Tensor);
}

/// Records can bring their picture along, for an overlay.
bool holds_host_pixels(const Flow& flow) {
  const auto is_on_host = [](const auto& entry) { return is_host_readable(entry.second); };
  return is_host_readable(flow.memory) &&
         (is_raw(flow) || (flow.kinds.contains(FrameKind::Records) &&
                           std::ranges::any_of(flow.attachments, is_on_host)));
}

bool on_gpu(const Flow& flow) { return flow.memory == MemoryType::CudaDevice; }

bool is_transfer(const Node& node) {
  return node.schema().role == Role::Transfer && !node.inputs.empty() && node.inputs[0] &&
         !node.flows.empty();
}

bool copies(const Node& node, const Draft& draft) {
  return is_transfer(node) && is_raw(node.flows[0]) &&
         !interchangeable(draft.flow(*node.inputs[0]).memory, node.flows[0].memory);
}

bool takes_any_memory(const Node& node) {
  const auto is_any = [](const Pin& pin) { return pin.memory == PinMemory::Any; };
  return !node.inputs.empty() && std::ranges::all_of(node.pins.inputs, is_any) &&
         std::ranges::all_of(node.pins.outputs, is_any);
}

/// Whether it needs the content of its frames, and so cares where they are.
bool works(const Node& node) { return !is_transfer(node) && !takes_any_memory(node); }

/// The node that feeds one which only hands its frames on.
std::optional<size_t> forwarded_from(const Node& node) {
  if (works(node) || node.inputs.size() != 1 || !node.inputs[0]) return std::nullopt;
  return node.inputs[0]->node;
}

bool works_only_on_host(const Node& node) {
  return !node.schema().runs_on(DeviceKind::Cuda) || node.pins.inputs[0].memory == PinMemory::Host;
}

/// The id and type as the user wrote them, which for a part are its composite's.
const std::string& written_id(const Node& node) {
  return node.member.element ? node.member.element->id : node.module.id;
}

const std::string& written_type(const Node& node) {
  return node.member.element ? node.member.element->type : node.schema().name;
}

const char* side_of(MemoryType memory) {
  return memory == MemoryType::CudaDevice ? "GPU" : memory == MemoryType::DmaBuf ? "DMABUF" : "CPU";
}

/// The ends of a long list stand for it.
std::string joined(const std::vector<std::string>& parts, std::string_view separator) {
  constexpr size_t kMostAtEachEnd = 6;
  std::string text;
  for (size_t i = 0; i < parts.size(); ++i) {
    const bool is_shown = i < kMostAtEachEnd || i + kMostAtEachEnd >= parts.size();
    if (!is_shown && i != kMostAtEachEnd) continue;
    text += fmt::format("{}{}", i == 0 ? "" : separator, is_shown ? parts[i] : "...");
  }
  return text;
}

/// The host steps between one download and the uploads that undo it.
struct Detour {
  std::set<size_t> nodes;  ///< With the download, but not the uploads.
  Path uploads;
};

class Adviser {
 public:
  Adviser(const Draft& draft, Registry& registry)
      : draft_(draft), nodes_(draft.nodes), registry_(registry), consumers_(consumers_of(nodes_)) {}

  std::vector<Advice> run() {
    for (const auto& [download, detour] : find_detours()) advise_on_detour(download, detour);
    advise_on_redundant_copies();
    advise_on_sources();
    return std::move(advice_);
  }

 private:
  /// For each node, whether one of the user's own modules works on the GPU there or, with the
  /// frames staying on the GPU, on the given side of it. The planner's own steps are left out,
  /// since it placed them knowing the cost of their copies.
  std::vector<bool> gpu_work(bool upstream) const {
    std::vector<bool> found(nodes_.size());
    for (size_t step = 0; step < nodes_.size(); ++step) {
      const size_t index = upstream ? step : nodes_.size() - 1 - step;
      const Node& node = nodes_[index];
      if (!node.module.inserted && node.device == DeviceKind::Cuda && works(node)) {
        found[index] = true;
      }
      for (const auto& input : node.inputs) {
        if (!input || !on_gpu(draft_.flow(*input))) continue;
        const auto [from, to] =
            upstream ? std::pair(input->node, index) : std::pair(index, input->node);
        if (found[from]) found[to] = true;
      }
    }
    return found;
  }

  /// By their downloads. Sets `previous_`.
  std::map<size_t, Detour> find_detours() {
    const std::vector<bool> work_before = gpu_work(true);
    const std::vector<bool> work_after = gpu_work(false);
    std::vector<std::optional<size_t>> download_of(nodes_.size());
    previous_.resize(nodes_.size());
    std::map<size_t, Detour> detours;
    for (size_t index = 0; index < nodes_.size(); ++index) {
      const Node& node = nodes_[index];
      const bool is_copy = copies(node, draft_);
      if (is_copy && on_gpu(draft_.flow(*node.inputs[0]))) {
        if (work_before[index]) download_of[index] = index;
        continue;
      }
      const auto from_download = std::ranges::find_if(node.inputs, [&](const auto& input) {
        return input && download_of[input->node] && holds_host_pixels(draft_.flow(*input));
      });
      if (from_download == node.inputs.end()) continue;
      previous_[index] = (*from_download)->node;
      const size_t download = *download_of[previous_[index]];
      if (!is_copy) {
        download_of[index] = download;
      } else if (on_gpu(node.flows[0]) && work_after[index]) {
        Detour& detour = detours[download];
        detour.uploads.push_back(index);
        size_t at = previous_[index];
        while (detour.nodes.insert(at).second && at != download) at = previous_[at];
      }
    }
    return detours;
  }

  /// Its copies, less those that its other neighbours on the host would need if it were on the GPU.
  int extra_transfers(size_t download, const Detour& detour) const {
    int extra = 1 + static_cast<int>(detour.uploads.size());
    const auto needs_host = [&](size_t index) {
      const Node& reader = nodes_[index];
      return !detour.nodes.contains(index) && std::ranges::count(detour.uploads, index) == 0 &&
             !(takes_any_memory(reader) && reader.pins.outputs.empty());
    };
    for (const size_t index : detour.nodes) {
      if (std::ranges::any_of(consumers_[index], needs_host)) --extra;
      for (const auto& input : nodes_[index].inputs) {
        if (index == download || !input || detour.nodes.contains(input->node)) continue;
        if (is_raw(draft_.flow(*input)) && !copies(nodes_[input->node], draft_)) --extra;
      }
    }
    return extra;
  }

  void advise_on_detour(size_t download, const Detour& detour) {
    Path steps;
    for (const size_t index : detour.nodes) {
      if (works(nodes_[index]) && !nodes_[index].module.inserted) steps.push_back(index);
    }
    const int extra = extra_transfers(download, detour);
    if (steps.empty() || extra <= 0) return;

    Path path{detour.uploads[0]};
    while (path.back() != download) path.push_back(previous_[path.back()]);
    path.push_back(nodes_[download].inputs[0]->node);
    std::ranges::reverse(path);
    const auto next = consumers_[path.back()].front();
    Advice& advice = advice_.emplace_back();
    advice.issues.push_back(
        {Severity::Warning, "W980", nodes_[steps[0]].location,
         fmt::format("Suboptimal memory pattern detected! The flow needs a GPU → CPU → GPU "
                     "roundtrip: {} → {} (CUDA_DEVICE). This adds {}.",
                     flow_text(path), nodes_[next].nearest_user_downstream(),
                     count_of(extra, "unnecessary memory transfer"))});
    suggest_for(steps, advice);
    if (!advice.remedy) return;
    Path members(detour.nodes.begin(), detour.nodes.end());
    members.insert(members.end(), detour.uploads.begin(), detour.uploads.end());
    remove_copies(members, *advice.remedy);
  }

  /// Gives the warning its fix, and a remedy if all of `steps` can move.
  void suggest_for(const Path& steps, Advice& advice) {
    std::vector<std::string> fixes;
    std::vector<std::string> moves;
    Remedy remedy;
    // A composite's parts all have its name.
    const auto add_once = [](std::vector<std::string>& list, std::string text) {
      if (list.empty() || list.back() != text) list.push_back(std::move(text));
    };
    for (const size_t index : steps) {
      const Node& node = nodes_[index];
      const std::string name = fmt::format("{} ({})", quote(written_id(node)), written_type(node));
      const std::string objection = objection_to_cuda(node);
      const bool can_move = !works_only_on_host(node) && objection.empty();
      const ModuleSchema* equivalent = gpu_equivalent(node);
      std::string fix;
      if (equivalent != nullptr) {
        fix = fmt::format(
            "Use '{}' instead of '{}' to keep processing on GPU; check its properties, "
            "which may differ in unit or direction.",
            equivalent->name, written_type(node));
        advice.issues.push_back(
            {Severity::Info, "S001", node.location,
             fmt::format("{} has the GPU alternative '{}'", name, equivalent->name), fix});
      } else if (can_move) {
        fix = fmt::format("Set the device of {} to cuda to keep processing on GPU.", name);
      } else if (works_only_on_host(node)) {
        fix = name +
              " has no GPU equivalent. If the order allows, put it before or after the GPU steps.";
      } else {
        fix = fmt::format("{} stays on the CPU, because {}.", name, objection);
      }
      add_once(fixes, std::move(fix));
      if (!can_move) continue;
      remedy.moved_to_gpu.push_back(node.module.id);
      add_once(moves,
               fmt::format("moved {} to the GPU{}", name,
                           equivalent
                               ? fmt::format(", where '{}' would run, but with its own properties",
                                             equivalent->name)
                               : ""));
    }
    std::string& fix = advice.issues[0].fix = joined(fixes, " ");
    if (remedy.moved_to_gpu.size() < steps.size()) return;
    fix += " --optimize moves the work to the GPU as it is.";
    remedy.summary = joined(moves, "; ");
    advice.remedy = std::move(remedy);
  }

  /// Null too for a module that is on the CPU only because its `device` says so.
  const ModuleSchema* gpu_equivalent(const Node& node) {
    const ModuleSchema* written = registry_.find(written_type(node));
    if (written == nullptr || !has_tag(*written, "backend:cpu") ||
        has_tag(*written, "backend:cuda")) {
      return nullptr;
    }
    if (!gpu_modules_) gpu_modules_ = find_modules(registry_, {.backend = "cuda"});
    const auto found = std::ranges::find_if(*gpu_modules_, [&](const ModuleSchema* candidate) {
      return can_stand_in(*candidate, *written);
    });
    return found != gpu_modules_->end() ? *found : nullptr;
  }

  void remove_copies(const Path& members, Remedy& remedy) const {
    std::vector<std::string> names;
    for (const size_t index : members) {
      const Node& node = nodes_[index];
      if (!is_transfer(node) || node.module.inserted) continue;
      remedy.removed_copies.push_back(node.module.id);
      names.push_back(quote(node.module.id));
    }
    if (names.empty()) return;
    remedy.summary += (remedy.summary.empty() ? "removed " : "; removed ") + joined(names, ", ");
  }

  /// Looks upstream from each copy, the last first, for others with no work in between.
  void advise_on_redundant_copies() {
    std::vector<bool> seen(nodes_.size());
    for (size_t last = nodes_.size(); last-- > 0;) {
      if (seen[last] || !copies(nodes_[last], draft_)) continue;
      Path path;
      size_t length = 0;  // Up to the earliest copy.
      for (size_t at = last; forwarded_from(nodes_[at]); at = *forwarded_from(nodes_[at])) {
        path.push_back(at);
        if (!copies(nodes_[at], draft_)) continue;
        length = path.size();
        if (seen[at]) break;
        seen[at] = true;
      }
      path.resize(length);
      std::ranges::reverse(path);
      if (length > 1) advise_on_copies(path);
    }
  }

  void advise_on_copies(Path path) {
    std::vector<std::string> sides{side_of(draft_.flow(*nodes_[path[0]].inputs[0]).memory)};
    for (const size_t index : path) {
      if (copies(nodes_[index], draft_)) sides.emplace_back(side_of(nodes_[index].flows[0].memory));
    }
    // The way between the GPU and DMABUF leads through the host, and never turns back.
    if (std::set(sides.begin(), sides.end()).size() == sides.size()) return;

    const auto own =
        std::ranges::find_if(path, [&](size_t i) { return !nodes_[i].module.inserted; });
    Advice& advice = advice_.emplace_back();
    advice.issues.push_back(
        {Severity::Warning, "W981", nodes_[own != path.end() ? *own : path[0]].location,
         fmt::format("Redundant memory transfers detected: {}. This copies: {} (wasteful).",
                     flow_text(path), joined(sides, " → ")),
         "Remove the copies that undo each other, or pass --optimize; the planner inserts any "
         "that are needed."});
    if (sides.front() != sides.back()) path.pop_back();
    Remedy remedy;
    remove_copies(path, remedy);
    if (!remedy.removed_copies.empty()) advice.remedy = std::move(remedy);
  }

  void advise_on_sources() {
    // For each node, the source whose own buffers leave it.
    std::vector<std::optional<size_t>> source_of(nodes_.size());
    std::set<size_t> advised;
    for (size_t index = 0; index < nodes_.size(); ++index) {
      const Node& node = nodes_[index];
      if (node.inputs.empty()) source_of[index] = index;
      const auto from = forwarded_from(node);
      if (!from || !source_of[*from]) continue;
      if (!copies(node, draft_)) {
        source_of[index] = source_of[*from];
      } else if (on_gpu(node.flows[0]) && advised.insert(*source_of[*from]).second) {
        advise_on_source(nodes_[*source_of[*from]]);
      }
    }
  }

  void advise_on_source(const Node& source) {
    const PropertySpec* spec = source.schema().property(kUsePinnedMemory);
    const Properties& properties = source.module.properties;
    if (spec == nullptr || spec->type != PropertyType::Bool ||
        (properties.has(spec->name) && properties.flag(spec->name))) {
      return;
    }
    const std::string id = quote(written_id(source));
    const Diagnostic tip{
        Severity::Info, "I_PINNED_MEMORY", source.location,
        fmt::format("Performance tip: Module {} frequently transfers to GPU, which is fastest from "
                    "HOST_PINNED memory. In this plan the engine already pins the frames that it "
                    "allocates for it; set \"{}\": true in its props to ask for that in any plan.",
                    id, spec->name)};
    advice_.push_back({{tip},
                       Remedy{.pinned_source = source.module.id,
                              .summary = fmt::format("set \"{}\" on {}", spec->name, id)}});
  }

  /// Such as `blur (CUDA_DEVICE) → [D2H] → resize (HOST)`.
  std::string flow_text(const Path& path) const {
    std::vector<std::string> labels;
    for (const size_t index : path) {
      const Node& node = nodes_[index];
      const MemoryType memory = node.flows[0].memory;
      labels.push_back(
          node.module.inserted
              ? inserted_label(node.module.id)
              : fmt::format("{} ({})", node.module.id,
                            to_string(is_host_readable(memory) ? MemoryType::Host : memory)));
    }
    return joined(labels, " → ");
  }

  const Draft& draft_;
  const std::vector<Node>& nodes_;
  Registry& registry_;
  const std::vector<Path> consumers_;
  Path previous_;  ///< For each node after a download, the one before it on the way from there.
  std::optional<std::vector<const ModuleSchema*>> gpu_modules_;  ///< Finding them loads families.
  std::vector<Advice> advice_;
};

}  // namespace

std::vector<Advice> find_advice(const Draft& draft, Registry& registry) {
  return Adviser(draft, registry).run();
}

size_t count_transfers(const Draft& draft) {
  return std::ranges::count_if(draft.nodes, [&](const Node& node) { return copies(node, draft); });
}

}  // namespace framelane::planner
