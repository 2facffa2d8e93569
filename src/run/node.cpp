#include "run/node.h"

#include <algorithm>
#include <set>
#include <utility>

namespace framelane::run {
namespace {

/// Finished tasks that may wait behind a slow one, for each task that may run.
constexpr size_t kReorderWindow = 4;

bool is_idle(const Node& node) { return node.results.empty(); }

bool is_starved(const Queue& queue) { return queue.items.empty() && !queue.closed; }

bool is_full(const Queue& queue) { return queue.is_full(); }

/// The way that a search runs through the network.
struct Direction {
  std::vector<Queue*> Node::*queues;
  Node* Queue::*end;
};

constexpr Direction kDownstream{&Node::outputs, &Queue::consumer};
constexpr Direction kUpstream{&Node::inputs, &Queue::producer};

/// Whether a node that is `wanted` is reached from `start` along queues that are all `passable`,
/// through nodes that are all idle.
bool reaches(const Queue& start, Direction direction, bool (*passable)(const Queue&),
             bool (*wanted)(const Node&)) {
  if (!passable(start) || !is_idle(*(start.*direction.end))) return false;
  std::vector<const Node*> pending{start.*direction.end};
  std::set<const Node*> seen;
  while (!pending.empty()) {
    const Node& node = *pending.back();
    pending.pop_back();
    if (!is_idle(node) || !seen.insert(&node).second) continue;
    if (wanted(node)) return true;
    for (const Queue* queue : node.*direction.queues) {
      if (passable(*queue)) pending.push_back(queue->*direction.end);
    }
  }
  return false;
}

bool is_held_back(const Node& node) { return node.output_room() == 0; }

/// A join that has one input full, and another empty because of back-pressure further up, as
/// opposed to a source that is merely slow.
bool is_stuck_join(const Node& node) {
  return (node.head().zips || node.head().join != nullptr) &&
         std::ranges::any_of(node.inputs, &Queue::is_full) &&
         std::ranges::any_of(node.inputs, [](const Queue* input) {
           return reaches(*input, kUpstream, is_starved, is_held_back);
         });
}

bool is_stuck_zip(const Node& node) { return node.head().zips && is_stuck_join(node); }

/// Whether each full output of `fork` leads to a `blocker`, while a join waits for another output.
bool is_deadlocked_by(const Node& fork, bool (*blocker)(const Node&)) {
  if (fork.outputs.size() < 2 || !is_idle(fork)) return false;
  bool feeds_starved_branch = false;
  for (const Queue* output : fork.outputs) {
    if (output->is_full() && !reaches(*output, kDownstream, is_full, blocker)) return false;
    feeds_starved_branch =
        feeds_starved_branch || reaches(*output, kDownstream, is_starved, is_stuck_join);
  }
  return feeds_starved_branch;
}

bool is_frame_or_gap(const Item& item) { return item.is_counted() || item.is_gap(); }

bool has_reached(const Item& item, uint64_t index) {
  return item.frame->info.index >= index && is_frame_or_gap(item);
}

bool waits_for_outside(const Queue* queue) {
  return queue->producer->is_source && queue->is_live && is_starved(*queue);
}

/// Whether a JoinStep must take more of `offered` though it is waiting for `awaited`. Unless that
/// has ended, nothing is on its way there; and either their shared source is stuck behind
/// `offered`, or both come from outside, where frames do not wait.
bool is_hopeless(const Queue& awaited, const Queue& offered) {
  const auto is_stuck = [](const Node& node) {
    return is_held_back(node) && is_deadlocked_by(node, is_stuck_join);
  };
  const auto is_quiet = [](const Node& node) {
    return std::ranges::any_of(node.inputs, waits_for_outside);
  };
  if (awaited.is_exhausted()) return true;
  if (offered.is_full() && reaches(awaited, kUpstream, is_starved, is_stuck)) return true;
  return offered.is_live && awaited.is_live &&
         (waits_for_outside(&awaited) || reaches(awaited, kUpstream, is_starved, is_quiet));
}

void stop_needing(Queue& queue) {
  if (!std::exchange(queue.is_needed, false)) return;
  Node& producer = *queue.producer;
  if (std::ranges::any_of(producer.outputs, &Queue::is_needed)) return;
  if (producer.is_source) producer.is_dismissed = producer.source_ended = true;
  for (Queue* input : producer.inputs) stop_needing(*input);
}

}  // namespace

void Queue::push(Item item) {
  item.pin = static_cast<int16_t>(to_pin);
  bytes += item.bytes();
  items.push_back(std::move(item));
}

Item Queue::pop() {
  Item item = std::move(items.front());
  items.pop_front();
  bytes -= item.bytes();
  return item;
}

bool Node::has_input() const {
  if (is_source) return !source_ended && !is_hungry;
  if (head().zips) {
    return !is_drained() && std::ranges::all_of(inputs, [this](const Queue* input) {
      return input->items.empty() ? input->closed : is_stream_free(input->items.front());
    });
  }
  return next_ready_input() != nullptr && !is_waiting_for_full_batch();
}

bool Node::is_drained() const {
  return is_source ? source_ended : std::ranges::all_of(inputs, &Queue::is_exhausted);
}

bool Node::has_free_slot() const {
  return running < concurrency && running + on_device < device_depth &&
         results.size() < kReorderWindow * concurrency && held_bytes < held_byte_budget;
}

size_t Node::output_room() const {
  size_t room = batch;
  for (const Queue* output : outputs) {
    room = output->is_full() ? 0 : std::min(room, output->capacity - output->items.size());
  }
  return room;
}

/// A JoinStep needs no overrun, since it can take more itself.
bool Node::must_overrun() const { return is_deadlocked_by(*this, is_stuck_zip); }

/// While the step has work in hand, a part batch may as well grow.
bool Node::is_waiting_for_full_batch() const {
  if (head().traits.max_batch == 1 || head().is_fallback || running + on_device == 0) return false;
  return std::ranges::none_of(inputs, [this](const Queue* input) {
    return input->items.size() >= batch || input->is_full() ||
           (input->closed && !input->items.empty());
  });
}

bool Node::is_stream_free(const Item& item) const {
  return std::ranges::find(busy_streams, item.frame->info.stream) == busy_streams.end();
}

bool Node::is_timed_control_due() const {
  if (is_source) return produced >= next_stop();
  return std::ranges::any_of(inputs, [this](const Queue* input) {
    return !input->items.empty() && has_reached(input->items.front(), next_stop());
  });
}

Control Node::take_control() {
  if (controls.empty()) return std::move(timed_controls.extract(timed_controls.begin()).mapped());
  Control control = std::move(controls.front());
  controls.pop_front();
  return control;
}

Queue* Node::next_input_of_join() const {
  const auto need = [this](const Queue* input) { return head().join->need(input->to_pin); };
  for (size_t offset = 0; offset < inputs.size(); ++offset) {
    Queue* input = inputs[(next_input + offset) % inputs.size()];
    if (!input->items.empty() && need(input) != JoinStep::Need::Sated) return input;
  }
  for (size_t offset = 0; offset < inputs.size(); ++offset) {
    Queue* input = inputs[(next_input + offset) % inputs.size()];
    const auto allows_it = [&](const Queue* other) {
      return need(other) != JoinStep::Need::Awaited || is_hopeless(*other, *input);
    };
    if (!input->items.empty() && std::ranges::all_of(inputs, allows_it)) return input;
  }
  return nullptr;
}

Queue* Node::next_ready_input() const {
  if (head().join != nullptr) return next_input_of_join();
  for (size_t offset = 0; offset < inputs.size(); ++offset) {
    Queue* input = inputs[(next_input + offset) % inputs.size()];
    if (!input->items.empty() && is_stream_free(input->items.front())) return input;
  }
  return nullptr;
}

Items Node::take_input() {
  if (head().zips) return take_zipped();
  Queue& input = *next_ready_input();
  next_input = std::ranges::find(inputs, &input) - inputs.begin() + 1;
  // Steps that do little for most items take many, but no more than they can pass on.
  const bool sweeps = head().traits.cheap || head().is_fallback;
  const size_t limit = sweeps ? std::max<size_t>(output_room(), 1) : batch;
  Items items;
  items.reserve(std::min(limit, input.items.size()));
  int refused = 0;
  const bool is_timed = !timed_controls.empty();
  while (items.size() < limit && refused < head().traits.max_batch && !input.items.empty() &&
         is_stream_free(input.items.front())) {
    if (is_timed && has_reached(input.items.front(), next_stop())) break;
    items.push_back(input.pop());
    refused += items.back().refused ? 1 : 0;
  }
  return items;
}

/// One item for each pin, all of the lowest index; or a lone event or auxiliary frame; or nothing.
Items Node::take_zipped() {
  uint64_t lowest = UINT64_MAX;
  for (Queue* input : inputs) {
    if (input->items.empty()) continue;
    if (!is_frame_or_gap(input->items.front())) {
      Item event = input->pop();
      return input == inputs.front() ? Items{std::move(event)} : Items{};
    }
    lowest = std::min(lowest, input->items.front().frame->info.index);
  }
  Items set(input_pins);
  const bool keeps_partners = head().led != nullptr && head().led->keeps_partners();
  bool has_partner = false;
  for (auto input = inputs.rbegin(); input != inputs.rend(); ++input) {
    Queue& queue = **input;
    if (queue.items.empty() || queue.items.front().frame->info.index != lowest) continue;
    const bool passes_by = queue.items.front().is_gap() || queue.items.front().frame->info.opaque;
    if (keeps_partners && queue.to_pin == 0 && passes_by && has_partner) break;  // It goes next.
    Item item = queue.pop();
    if (keeps_partners && queue.to_pin > 0 && item.is_gap()) continue;
    set[queue.to_pin] = std::move(item);
    has_partner = true;
  }
  return set;
}

void Node::deliver(uint64_t ticket, Items items) {
  for (const Item& item : items) held_bytes += item.bytes();
  results[ticket - first_ticket] = std::move(items);
  for (; !results.empty() && results.front(); results.pop_front(), ++first_ticket) {
    for (Item& item : *results.front()) {
      held_bytes -= item.bytes();
      const auto wanted = [&](const Queue* output) {
        return item.event || output->from_pin == item.pin;
      };
      // The last consumer gets our own reference, so that it can be the frame's sole owner.
      auto remaining = std::ranges::count_if(outputs, wanted);
      for (auto output = outputs.begin(); remaining > 0; ++output) {
        if (!wanted(*output)) continue;
        if (--remaining > 0) {
          (*output)->push(item);
        } else {
          (*output)->push(std::move(item));
          break;
        }
      }
    }
  }
  for (Queue* output : outputs) {
    output->peak_items = std::max(output->peak_items, output->items.size());
  }
}

void Node::dismiss_needless_sources() {
  if (head().led == nullptr || (running > 0 && head().traits.kind >= StepKind::Serial)) return;
  if (inputs.front()->to_pin != 0 || !inputs.front()->is_exhausted()) return;
  if (!head().led->is_spent()) return;
  for (Queue* input : inputs) stop_needing(*input);
}

}  // namespace framelane::run
