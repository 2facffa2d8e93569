#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <utility>

#include "plan/order_inputs.h"
#include "plan/passes.h"

namespace framelane::planner {
namespace {

constexpr int kMaxCompositeDepth = 8;

std::optional<uint64_t> add_counts(std::optional<uint64_t> a, std::optional<uint64_t> b) {
  if (!a || !b || *b > std::numeric_limits<uint64_t>::max() - *a) return std::nullopt;
  return *a + *b;
}

/// All the inputs' frames, with the first known size and a codec that all have. Nothing for a
/// source.
std::optional<Facts> merge_inputs(const Node& node, const std::vector<Node>& nodes) {
  std::optional<Facts> merged;
  for (const auto& input : node.inputs) {
    if (!input) continue;
    const Facts& facts = nodes[input->node].leaving;
    if (!merged) {
      merged = facts;
      continue;
    }
    merged->frame_count = add_counts(merged->frame_count, facts.frame_count);
    if (merged->width == 0) {
      merged->width = facts.width;
      merged->height = facts.height;
    }
    if (merged->codec != facts.codec) merged->codec.clear();
    merged->stream_count += facts.stream_count;
  }
  return merged;
}

Facts overlay(Facts estimate, const Facts& known) {
  if (known.frame_count) estimate.frame_count = known.frame_count;
  if (known.width > 0 && known.height > 0) {
    estimate.width = known.width;
    estimate.height = known.height;
  }
  if (!known.codec.empty()) estimate.codec = known.codec;
  return estimate;
}

/// The size after an image operation, or the size before if the operation objects: the frames that
/// it refuses are reported when they come.
void apply_operation(const Node& node, Facts& estimate) {
  if (!node.schema().create_operation || estimate.width == 0 || node.pins.inputs.empty()) return;
  const PixelFormatSet accepted = node.pins.inputs[0].formats;
  const ImageFormat input{
      accepted.empty() ? PixelFormat::Rgb : nearest_format(PixelFormat::Rgb, accepted),
      estimate.width, estimate.height};
  ImageFormat output;
  try {
    output = node.schema().create_operation(node.module.properties)->output_format(input);
  } catch (const Error&) {
    output = input;
  }
  estimate.width = output.width;
  estimate.height = output.height;
}

class Prober {
 public:
  Prober(Draft& draft, Registry& registry, const PlanOptions& options)
      : draft_(draft), registry_(registry), options_(options), rewriter_(draft) {}

  void run() {
    while (auto node = rewriter_.next()) {
      const Location location = node->location;
      const size_t output_count = node->pins.outputs.size();
      const std::shared_ptr<const Element> element = node->member.element;
      try {
        rewriter_.replace(add(std::move(*node), 0));
        report_unused_values(*element, draft_.issues);
      } catch (const Error& error) {
        draft_.issues.push_back(located(error, location));
        // An empty node takes its place, so that the modules after it are still probed.
        rewriter_.replace(std::vector<Port>(output_count, Port{draft_.nodes.size(), 0}));
        draft_.nodes.emplace_back();
      }
    }
  }

 private:
  /// Appends `node` or its parts, and returns its outputs.
  std::vector<Port> add(Node node, int depth) {
    if (node.schema().probe) node.module.facts = node.schema().probe(node.module.properties);
    if (node.schema().expand) return expand(node, depth);
    order_inputs(node, draft_);
    estimate(node);
    std::vector<Port> outputs(node.pins.outputs.size());
    for (size_t pin = 0; pin < outputs.size(); ++pin) {
      outputs[pin] = {draft_.nodes.size(), static_cast<int>(pin)};
    }
    draft_.nodes.push_back(std::move(node));
    return outputs;
  }

  void estimate(Node& node) const {
    const std::optional<Facts> inputs = merge_inputs(node, draft_.nodes);
    node.leaving = overlay(inputs.value_or(Facts{}), node.module.facts);
    if (inputs) node.module.facts.stream_count = inputs->stream_count;
    node.leaving.stream_count = node.module.facts.stream_count;
    if (const auto limit = options_.frame_limit; limit && !inputs) {
      node.leaving.frame_count = std::min(*limit, node.leaving.frame_count.value_or(*limit));
    }
    node.arriving = inputs.value_or(node.leaving);
    apply_operation(node, node.leaving);
    if (!node.pins.outputs.empty() && is_definite_codec(node.pins.outputs[0].codec)) {
      node.leaving.codec = node.pins.outputs[0].codec;
    }
  }

  /// The first part takes the composite's inputs and the last gives its outputs, pin for pin.
  std::vector<Port> expand(const Node& composite, int depth) {
    if (depth == kMaxCompositeDepth) throw broken(composite, "it expands without end");
    if (composite.schema().derive) hear_warnings(composite);
    std::vector<std::optional<Port>> feeds = composite.inputs;
    for (const CompositePart& part :
         composite.schema().expand(composite.module.properties, composite.module.facts)) {
      Node node = make_part(composite, part);
      if (node.inputs.empty() && !feeds.empty())
        throw broken(composite, part.type + " is a source");
      feeds.resize(node.inputs.size());
      for (size_t pin = 0; pin < feeds.size(); ++pin) {
        if (!feeds[pin] && node.pins.inputs[pin].required) {
          throw broken(composite, "nothing feeds its part " + part.name);
        }
      }
      node.inputs = feeds;
      const std::vector<Port> outputs = add(std::move(node), depth + 1);
      feeds.assign(outputs.begin(), outputs.end());
    }
    std::vector<Port> outputs;
    feeds.resize(composite.pins.outputs.size());
    for (const auto& feed : feeds) {
      if (!feed) throw broken(composite, "its parts have too few outputs");
      outputs.push_back(*feed);
    }
    return outputs;
  }

  /// A composite has no neighbours yet, so its `derive` can only raise issues about its own facts.
  void hear_warnings(const Node& composite) {
    Derivation derivation(composite.schema(), composite.module.properties, composite.given);
    derivation.facts = composite.module.facts;
    composite.schema().derive(derivation);
    for (Diagnostic& issue : derivation.issues) {
      if (issue.location.file.empty()) issue.location = composite.location;
      if (options_.strict && issue.severity == Severity::Warning) {
        issue.severity = Severity::Error;
        issue.code[0] = 'E';
      }
      draft_.issues.push_back(std::move(issue));
    }
  }

  Node make_part(const Node& composite, const CompositePart& part) {
    const ModuleSchema* schema = registry_.find(part.type);
    if (schema == nullptr) throw broken(composite, "there is no module type " + part.type);
    Derivation::Given given{.fallbacks = part.fallbacks, .fallback_source = part.fallback_source};
    Membership member{composite.member.element, composite.member.prefix + part.name + "."};
    Properties chosen = part.properties;
    take_manifest_values(*schema, member, chosen, draft_.issues);
    Properties values = part.fallbacks;
    for (const auto& [name, value] : chosen.values()) {
      values.set(name, value);
      given.names.insert(name);
    }
    Node node =
        make_node(rewriter_.unique_id(composite.module.id + "_" + part.name), *schema, values);
    node.given = std::move(given);
    node.member = std::move(member);
    node.location = composite.location;
    // A composite on the GPU may still have parts, such as a file reader, that only the CPU runs.
    if (composite.pinned == DeviceKind::Cpu || schema->expand ||
        schema->runs_on(DeviceKind::Cuda)) {
      node.pinned = composite.pinned;
    }
    return node;
  }

  static Error broken(const Node& composite, const std::string& why) {
    return {"E101", fmt::format("{} cannot be expanded: {}", composite.schema().name, why),
            "Report this to the module's author."};
  }

  Draft& draft_;
  Registry& registry_;
  const PlanOptions& options_;
  Rewriter rewriter_;
};

}  // namespace

Draft probe(Draft draft, Registry& registry, const PlanOptions& options) {
  Prober(draft, registry, options).run();
  return draft;
}

}  // namespace framelane::planner
