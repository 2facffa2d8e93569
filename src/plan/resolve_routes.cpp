#include "plan/resolve_routes.h"

#include <algorithm>

#include "plan/order_inputs.h"

namespace framelane::planner {
namespace {

/// Of the ports that a chain of `"sieve": false` hands on, the nearest are kept.
constexpr size_t kMostForwarded = 16;

/// Whether `pin` takes these frames, as they are or through an inserted decoder or encoder.
bool fits(KindSet kinds, const Pin& pin) {
  if (kinds.empty() || pin.kinds.empty() || !(kinds & pin.kinds).empty()) return true;
  if (kinds.contains(FrameKind::Encoded)) return pin.kinds.contains(FrameKind::Image);
  return kinds.contains(FrameKind::Image) && pin.kinds.contains(FrameKind::Encoded) &&
         !pin.codec.empty();
}

}  // namespace

Router::Router(std::vector<Resolved>& modules, std::span<const Link> links)
    : modules_(modules), arriving_(modules.size()), input_kinds_(modules.size()) {
  for (const Link& link : links) {
    // An output that is named is not dealt to another connection, whichever has its turn first.
    if (link.outputs.size() == 1 && link.connection->sieve) ++uses_[{link.from, link.outputs[0]}];
  }
}

std::vector<const Link*> Router::route(std::span<const Link> links) {
  const size_t consumer = links.front().to;
  Node& node = modules_[consumer].node;
  std::vector<const Link*> refused;
  node.may_swap_inputs = has_side_input(node) && std::ranges::count(links, 1, &Link::input) == 0;
  for (const Link& link : links) {
    Link served = link;
    if (node.may_swap_inputs) served.input.reset();
    if (!attach(served)) refused.push_back(&link);
  }

  std::vector<Port>& arriving = arriving_[consumer];
  for (const auto& input : node.inputs) {
    if (input) arriving.push_back(*input);
  }
  const auto offer = [&](Port port) {
    if (std::ranges::count(arriving, port) > 0) return;
    attach_fitting(node, {&port, 1});
    arriving.push_back(port);
  };
  // What else the connections carry goes to the pins that are still free.
  for (const Link& link : links) {
    std::ranges::for_each(outputs_of(link), offer);
    std::ranges::for_each(forwarded_by(link), offer);
  }
  arriving.resize(std::min(arriving.size(), kMostForwarded));
  for (const auto& input : node.inputs) {
    if (input) input_kinds_[consumer] = input_kinds_[consumer] | kinds_of(*input);
  }
  return refused;
}

/// Outputs that are alike, as a splitter's are, are dealt out to the connections that name none.
std::vector<Port> Router::outputs_of(const Link& link) const {
  std::vector<Port> ports;
  ports.reserve(link.outputs.size());
  for (const int pin : link.outputs) ports.push_back({link.from, pin});
  const auto differs = [&](Port port) { return kinds_of(port) != kinds_of(ports.front()); };
  std::stable_sort(ports.begin(), std::ranges::find_if(ports, differs), [&](Port a, Port b) {
    return (is_used(a) ? uses_.at(a) : 0) < (is_used(b) ? uses_.at(b) : 0);
  });
  return ports;
}

std::vector<Port> Router::forwarded_by(const Link& link) const {
  return link.connection->sieve ? std::vector<Port>() : arriving_[link.from];
}

/// Gives the link one pin. Where nothing fits it takes the obvious one, so that a later pass can
/// say what does not match.
bool Router::attach(const Link& link) {
  Node& node = modules_[link.to].node;
  const std::vector<Port> outputs = outputs_of(link);
  const std::vector<Port> forwarded = forwarded_by(link);
  // With neither, the producer's own input is loose, which is reported.
  const Port first = !outputs.empty()     ? outputs.front()
                     : !forwarded.empty() ? forwarded.front()
                                          : Port{link.from, 0};
  if (attach_fitting(node, outputs, link.input) || attach_fitting(node, forwarded, link.input)) {
    return true;
  }
  // ApraPipes' modules with two kinds of input have one name for both.
  const bool is_misnamed = link.input && !fits(kinds_of(first), node.pins.inputs[*link.input]);
  if (is_misnamed && attach_fitting(node, outputs)) return true;

  const auto free = std::ranges::find(node.inputs, std::optional<Port>());
  const size_t pin = link.input.value_or(free - node.inputs.begin());
  if (pin == node.inputs.size() || node.inputs[pin]) return false;
  feed(node, pin, first);
  return true;
}

/// Feeds the first free pin that takes one of `offers`.
bool Router::attach_fitting(Node& node, std::span<const Port> offers, std::optional<int> only_pin) {
  for (int pin = 0; pin < std::ssize(node.inputs); ++pin) {
    if (node.inputs[pin] || only_pin.value_or(pin) != pin) continue;
    for (const Port port : offers) {
      if (!fits(kinds_of(port), node.pins.inputs[pin])) continue;
      feed(node, pin, port);
      return true;
    }
  }
  return false;
}

void Router::feed(Node& node, size_t pin, Port port) {
  node.inputs[pin] = port;
  ++uses_[port];
}

KindSet Router::kinds_of(Port port) const {
  const std::vector<Pin>& outputs = modules_[port.node].node.pins.outputs;
  if (port.pin >= std::ssize(outputs)) return {};
  return outputs[port.pin].kinds.empty() ? input_kinds_[port.node] : outputs[port.pin].kinds;
}

}  // namespace framelane::planner
