#pragma once

// The graph that the passes work on.

#include <cstddef>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/derivation.h"
#include "framelane/plan.h"
#include "plan/element.h"

namespace framelane::planner {

/// One output pin of one node.
struct Port {
  size_t node = 0;
  int pin = 0;

  bool operator==(const Port&) const = default;
  bool operator<(const Port& other) const {
    return node != other.node ? node < other.node : pin < other.pin;
  }
};

/// What may leave an output pin.
struct Flow {
  KindSet kinds;
  PixelFormatSet formats;
  std::string codec;
  Properties decoder_properties;
  bool must_decode = false;
  int sample_rate = 0;  ///< Of audio; zero when it is unknown or differs, as is `channels`.
  int channels = 0;
  MemoryType memory = MemoryType::Host;
  std::map<std::string, MemoryType> attachments;
};

struct Node {
  PlanModule module;
  Location location;
  std::optional<DeviceKind> pinned;
  Derivation::Given given;
  Membership member;
  Pins pins;
  /// The producer for each input pin.
  std::vector<std::optional<Port>> inputs;
  bool may_swap_inputs = false;  ///< It has a side input, and no connection names that.

  /// Estimates of what arrives (for a source, of what it makes) and what leaves. Set by probe.
  Facts arriving;
  Facts leaving;
  /// One for each output pin. Negotiate sets the content, and bridge the memory.
  std::vector<Flow> flows;

  DeviceKind device = DeviceKind::Cpu;
  std::string why_placed;
  /// Set by place: it runs wherever its input turns out to be, which bridge settles.
  bool follows_input = false;

  /// Inserted nodes only: the user's modules on either side, and what the node is for.
  std::string user_before;
  std::string user_after;
  std::string why_inserted;

  const ModuleSchema& schema() const { return *module.schema; }
  const std::string& nearest_user_upstream() const {
    return module.inserted ? user_before : module.id;
  }
  const std::string& nearest_user_downstream() const {
    return module.inserted ? user_after : module.id;
  }
};

struct Draft {
  /// Producers come before their consumers. Meaningless once `issues` has errors.
  std::vector<Node> nodes;
  Diagnostics issues;

  const Flow& flow(Port port) const { return nodes[port.node].flows[port.pin]; }
};

/// The codec of an input that wants each picture in the format of the file that it came from.
inline constexpr std::string_view kSourceCodec = "source";

/// Whether `codec` is one format, the same for every frame.
inline bool is_definite_codec(std::string_view codec) {
  return !codec.empty() && codec != kAnyImageCodec && codec != kAnyVideoCodec &&
         codec != kSourceCodec;
}

/// For each node, the nodes that read any of its outputs, once for each connection.
std::vector<std::vector<size_t>> consumers_of(const std::vector<Node>& nodes);

/// `error` at `location`, unless it names a place in a file of its own.
Diagnostic located(const Error& error, const Location& location);

/// Sets the pins that suit the node's properties, unconnected. Throws Error.
void configure(Node& node);
/// A configured node with defaults for what is not `given`. Throws Error.
Node make_node(std::string id, const ModuleSchema& schema, const Properties& given);

/// For passes that add nodes: rebuilds a draft in order, so that producers stay ahead.
class Rewriter {
 public:
  /// A node that a pass wants between a producer and a consumer.
  struct Insertion {
    const ModuleSchema* schema = nullptr;
    Properties properties;
    std::string prefix;  ///< Of its id, such as `_decode`.
    std::string detail;  ///< For the log, such as `HostToDevice`; may be empty.
    std::string why;
  };

  /// Empties the draft's nodes, to be handed out by next().
  explicit Rewriter(Draft& draft);

  /// The next of the old nodes, with inputs that point into the new ones.
  std::optional<Node> next();
  /// Appends the node that next() gave.
  void keep(Node node);
  /// Says that the outputs of the node that next() gave are now these.
  void replace(std::vector<Port> outputs);

  /// The output of the node that already does this for `from`, if there is one.
  std::optional<Port> find(Port from, const Insertion& insertion) const;
  /// Appends a node that reads `from`, for `consumer`, and logs it. Throws Error.
  Port insert(Port from, const Node& consumer, const Insertion& insertion);
  /// `wanted`, with a number after it if it is taken.
  std::string unique_id(const std::string& wanted);

 private:
  struct Inserted {
    Properties properties;
    size_t node;
  };

  Draft& draft_;
  std::vector<Node> old_;
  std::vector<std::vector<Port>> new_outputs_;  ///< For each old node dealt with.
  std::set<std::string> ids_;
  std::multimap<Port, Inserted> inserted_;
};

}  // namespace framelane::planner
