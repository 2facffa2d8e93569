#pragma once

#include <atomic>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "run/item.h"
#include "run/stage.h"

namespace framelane::run {

struct Node;

/// Items between two nodes. A producer starts only while there is room, so a queue exceeds its
/// bounds by at most what the producer's tasks in flight send.
struct Queue {
  Node* producer = nullptr;
  Node* consumer = nullptr;
  int from_pin = 0;
  int to_pin = 0;
  size_t capacity = 0;
  size_t byte_budget = 0;
  bool is_live = false;  ///< Whether a source that waits for the outside world leads here.

  std::deque<Item> items;
  size_t bytes = 0;
  size_t peak_items = 0;
  bool closed = false;
  bool is_needed = true;  ///< Whether more frames could still come to anything.

  bool is_full() const { return items.size() >= capacity || bytes >= byte_budget; }
  bool is_exhausted() const { return closed && items.empty(); }
  void push(Item item);
  Item pop();
};

/// Something done to each of a node's stages with no other call in progress.
using Control = std::function<void(Stage&, StepContext&)>;

/// Stages that one task runs in a row, with no queue between them. The scheduler's mutex guards
/// everything that changes, except the stages.
struct Node {
  std::vector<std::unique_ptr<Stage>> stages;
  std::vector<Queue*> inputs;
  std::vector<Queue*> outputs;
  size_t input_pins = 0;
  bool is_source = false;
  bool has_pins = true;
  bool feeds_side_tracks = false;  ///< Whether a stage downstream takes them.
  size_t batch = 1;
  int concurrency = 1;   ///< Tasks that are running or waiting to resume.
  int device_depth = 1;  ///< Those, and tasks whose device work is unfinished.
  size_t executor = 0;

  int running = 0;
  int on_device = 0;
  size_t next_input = 0;
  std::vector<uint32_t> busy_streams;
  std::deque<Control> controls;
  /// Each waits for the first frame whose index reaches its key; in a source, for that many frames.
  std::multimap<uint64_t, Control> timed_controls;
  uint64_t produced = 0;
  bool source_ended = false;
  bool is_hungry = false;                  ///< A fed source that has read all that it was given.
  std::atomic<bool> is_dismissed = false;  ///< A source that nothing needs. Tasks read it too.
  bool finishing = false;
  bool exclusive = false;  ///< A control is being applied.
  /// Of its head, if that is interactive, as of its latest call.
  InteractiveStep::Wish wish;

  /// A slot for each task that has started and not been delivered, oldest first.
  std::deque<std::optional<Items>> results;
  uint64_t first_ticket = 0;
  size_t held_bytes = 0;  ///< In `results`, waiting for an earlier task.
  size_t held_byte_budget = 0;

  const Stage& head() const { return *stages.front(); }

  /// Whether a task could be formed from the waiting input.
  bool has_input() const;
  bool is_drained() const;
  /// Whether the limits on overlap leave room for another task.
  bool has_free_slot() const;
  /// How many more items the fullest output takes, up to a batch.
  size_t output_room() const;
  /// Whether back-pressure must give way, because a join downstream cannot empty the full outputs
  /// until this node sends more down another branch.
  bool must_overrun() const;

  bool has_control() const {
    return !controls.empty() || (!timed_controls.empty() && is_timed_control_due());
  }
  Control take_control();
  /// The index at which a task's frames must end, for the next timed control.
  uint64_t next_stop() const {
    return timed_controls.empty() ? UINT64_MAX : timed_controls.begin()->first;
  }

  /// Removes the next task's input.
  Items take_input();
  /// Stores a task's output, and sends on all that is now in order.
  void deliver(uint64_t ticket, Items items);
  /// If its step is spent, stops the sources that feed nothing else.
  void dismiss_needless_sources();

 private:
  bool is_waiting_for_full_batch() const;
  bool is_stream_free(const Item& item) const;
  bool is_timed_control_due() const;
  Queue* next_ready_input() const;
  Queue* next_input_of_join() const;
  Items take_zipped();
};

}  // namespace framelane::run
