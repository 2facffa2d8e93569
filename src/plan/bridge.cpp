#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "core/text.h"
#include "graph/text.h"
#include "plan/bundling.h"
#include "plan/passes.h"
#include "plan/pin_memory.h"

namespace framelane::planner {
namespace {

struct Route {
  MemoryType from;
  MemoryType to;
  const char* direction;
  const char* abbreviation;
};

constexpr Route kRoutes[] = {
    {MemoryType::Host, MemoryType::CudaDevice, "HostToDevice", "H2D"},
    {MemoryType::CudaDevice, MemoryType::Host, "DeviceToHost", "D2H"},
    {MemoryType::Host, MemoryType::DmaBuf, "HostToDmaBuf", "H2DMA"},
    {MemoryType::DmaBuf, MemoryType::Host, "DmaBufToHost", "DMA2H"},
};

const Route* find_route(MemoryType from, MemoryType to) {
  for (const Route& route : kRoutes) {
    if (interchangeable(route.from, from) && interchangeable(route.to, to)) return &route;
  }
  return nullptr;
}

/// What one copy moves.
struct Move {
  MemoryType from;
  MemoryType to;
  bool content = false;
  std::string attachments;  ///< Comma-separated.
};

/// The copies that `flow` needs for its content to be in `content_memory`, if that is set, and the
/// attachments that `pin` reads to be in `attachment_memory`.
std::vector<Move> moves_for(const Flow& flow, std::optional<MemoryType> content_memory,
                            const Pin& pin, MemoryType attachment_memory) {
  std::vector<Move> moves;
  if (content_memory && !interchangeable(flow.memory, *content_memory)) {
    moves.push_back({flow.memory, *content_memory, true, ""});
  }
  for (const std::string& name : pin.attachments) {
    const auto attachment = flow.attachments.find(name);
    if (attachment == flow.attachments.end()) continue;
    if (interchangeable(attachment->second, attachment_memory)) continue;
    if (moves.empty() || !interchangeable(moves.back().from, attachment->second) ||
        !interchangeable(moves.back().to, attachment_memory)) {
      moves.push_back({attachment->second, attachment_memory, false, ""});
    }
    moves.back().attachments += (moves.back().attachments.empty() ? "" : ",") + name;
  }
  return moves;
}

/// Where a copying module puts what it copies.
std::optional<MemoryType> destination_of(const Node& node) {
  if (node.schema().role != Role::Transfer || node.pins.outputs.empty()) return std::nullopt;
  if (const auto memory = memory_of(node.pins.outputs[0], node.device)) return memory;
  // One that moves only attachments has pins that take any memory.
  const Properties& properties = node.module.properties;
  for (const Route& route : kRoutes) {
    if (properties.has("kind") && properties.text("kind") == route.direction) return route.to;
  }
  return std::nullopt;
}

/// Applies a copying module's `attachments` and `content` to the flow that leaves it.
void apply_transfer(Node& node, MemoryType destination, MemoryType arriving) {
  const Properties& properties = node.module.properties;
  Flow& flow = node.flows[0];
  if (properties.has("attachments")) {
    for (const std::string_view name : split_list(properties.text("attachments"), ", ")) {
      const auto attachment = flow.attachments.find(std::string(name));
      if (attachment != flow.attachments.end()) attachment->second = destination;
    }
  }
  const bool moves_content = !properties.has("content") || properties.flag("content");
  flow.memory = moves_content && !interchangeable(arriving, destination) ? destination : arriving;
}

class Bridger {
 public:
  Bridger(Draft& draft, Registry& registry)
      : draft_(draft), registry_(registry), rewriter_(draft) {}

  void run() {
    while (auto node = rewriter_.next()) {
      if (node->follows_input) settle_follower(*node);
      const bool mixed = has_mixed_inputs(*node);
      for (size_t pin = 0; pin < node->inputs.size(); ++pin) {
        if (!node->inputs[pin]) continue;
        try {
          node->inputs[pin] = deliver(*node->inputs[pin], *node, node->pins.inputs[pin], mixed);
        } catch (const Error& error) {
          draft_.issues.push_back(located(error, node->location));
        }
      }
      set_memory(*node, destination_of(*node));
      rewriter_.keep(std::move(*node));
    }
  }

 private:
  void settle_follower(Node& node) const {
    const Flow& flow = draft_.flow(*node.inputs[0]);
    const bool on_gpu = flow.memory == MemoryType::CudaDevice;
    node.device = on_gpu ? DeviceKind::Cuda : DeviceKind::Cpu;
    node.pins.inputs[0].memory = PinMemory::OfDevice;
    for (Pin& pin : node.pins.outputs) pin.memory = PinMemory::OfDevice;
    if (!node.pins.outputs.empty()) {
      node.why_placed = "runs where its frames are";
      return;
    }
    node.why_placed = fmt::format("takes {} as it is, {}", to_string(flow.formats, " or "),
                                  on_gpu ? "on the GPU, with no copy to the host"
                                         : "from the host, with no upload through CUDA");
  }

  /// Whether inputs that take any memory get different ones, so that no output could follow them.
  bool has_mixed_inputs(const Node& node) const {
    std::optional<MemoryType> seen;
    for (size_t pin = 0; pin < node.inputs.size(); ++pin) {
      if (!node.inputs[pin] || node.pins.inputs[pin].memory != PinMemory::Any) continue;
      if (is_bundled(node, pin)) continue;
      const MemoryType memory = draft_.flow(*node.inputs[pin]).memory;
      if (seen && !interchangeable(*seen, memory)) return true;
      seen = memory;
    }
    return false;
  }

  Port deliver(Port from, const Node& consumer, const Pin& pin, bool mixed) {
    std::optional<MemoryType> wanted = memory_of(pin, consumer.device);
    if (!wanted && mixed) wanted = MemoryType::Host;
    // The user's copy passes on what is already there, so nothing is sent back just to feed it.
    const auto destination = destination_of(consumer);
    if (destination && interchangeable(*destination, draft_.flow(from).memory)) wanted.reset();
    for (const Move& move :
         moves_for(draft_.flow(from), wanted, pin, own_memory(consumer.device))) {
      from = insert_copy(from, consumer, move);
    }
    return from;
  }

  Port insert_copy(Port from, const Node& consumer, const Move& move) {
    const Rewriter::Insertion insertion = describe_copy(from, consumer, move);
    if (const auto shared = rewriter_.find(from, insertion)) return *shared;
    draft_.issues.push_back(
        {Severity::Info, "I_BRIDGE_INSERTED", consumer.location,
         fmt::format("Memory type mismatch: {} ({}) → {} ({})", draft_.nodes[from.node].module.id,
                     to_string(move.from), consumer.module.id, to_string(move.to))});
    const Port port = rewriter_.insert(from, consumer, insertion);
    Node& copy = draft_.nodes[port.node];
    const bool uses_gpu = move.from == MemoryType::CudaDevice || move.to == MemoryType::CudaDevice;
    copy.device =
        uses_gpu || !copy.schema().runs_on(DeviceKind::Cpu) ? DeviceKind::Cuda : DeviceKind::Cpu;
    copy.flows.assign(copy.pins.outputs.size(), draft_.flow(from));
    const MemoryType declared = destination_of(copy).value_or(move.to);
    set_memory(copy, interchangeable(declared, move.to) ? declared : move.to);
    return port;
  }

  Rewriter::Insertion describe_copy(Port from, const Node& consumer, const Move& move) {
    const Route* route = find_route(move.from, move.to);
    const ModuleSchema* schema = route ? registry_.find(Role::Transfer, route->direction) : nullptr;
    const std::string producer = quote(draft_.nodes[from.node].module.id);
    if (schema == nullptr) throw unbridgeable(producer, consumer, move, route != nullptr);

    Properties properties;
    properties.set("kind", std::string(route->direction));
    if (!move.attachments.empty()) {
      properties.set("attachments", move.attachments);
      properties.set("content", move.content);
    }
    const std::string cargo = move.attachments.empty() ? "frames"
                              : move.content           ? "frames and " + move.attachments
                                                       : move.attachments;
    return {schema, std::move(properties), fmt::format("_bridge_{}", route->abbreviation),
            route->direction,
            fmt::format("{} gives {} in {} and {} needs {}", producer, cargo, to_string(move.from),
                        quote(consumer.module.id), to_string(move.to))};
  }

  static Error unbridgeable(const std::string& producer, const Node& consumer, const Move& move,
                            bool has_route) {
    const std::string_view from = to_string(move.from);
    const std::string_view to = to_string(move.to);
    return {"E308",
            fmt::format("Cannot bridge {} → {} directly. No bridge module available for this "
                        "transition, between {} and {}.",
                        from, to, producer, quote(consumer.module.id)),
            has_route ? "Install a module that makes this copy, or connect modules that agree."
                      : fmt::format("Route through HOST: {} → HOST → {}", from, to)};
  }

  void set_memory(Node& node, std::optional<MemoryType> destination) const {
    std::optional<MemoryType> arriving;
    std::map<std::string, MemoryType> attachments;
    std::optional<MemoryType> first_bundled;
    for (size_t pin = 0; pin < node.inputs.size(); ++pin) {
      if (!node.inputs[pin]) continue;
      const Flow& flow = draft_.flow(*node.inputs[pin]);
      if (is_bundled(node, pin)) {
        attachments[node.pins.inputs[pin].name] = flow.memory;
        if (!first_bundled) first_bundled = flow.memory;
        continue;
      }
      // Pinned memory is promised only if every input has it.
      if (!arriving || (arriving == MemoryType::HostPinned && flow.memory == MemoryType::Host)) {
        arriving = flow.memory;
      }
      attachments.insert(flow.attachments.begin(), flow.attachments.end());
    }
    const MemoryType followed = arriving.value_or(own_memory(node.device));
    for (size_t pin = 0; pin < node.flows.size(); ++pin) {
      Flow& flow = node.flows[pin];
      flow.memory = memory_of(node.pins.outputs[pin], node.device).value_or(followed);
      flow.attachments = attachments;
      for (const std::string& name : node.pins.outputs[pin].attachments) {
        // A step that bundles makes no content; what else it attaches is its first such input's.
        if (first_bundled) {
          flow.attachments.try_emplace(name, *first_bundled);
        } else {
          flow.attachments[name] = own_memory(node.device);
        }
      }
    }
    if (destination) apply_transfer(node, *destination, followed);
  }

  Draft& draft_;
  Registry& registry_;
  Rewriter rewriter_;
};

}  // namespace

Draft bridge(Draft draft, Registry& registry) {
  Bridger(draft, registry).run();
  return draft;
}

}  // namespace framelane::planner
