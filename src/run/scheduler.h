#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>

#include "run/network.h"
#include "run/task.h"

namespace framelane::run {

/// Decides which node runs when, and on which thread. A task is started for the node furthest
/// downstream that has input, a free slot and room in its outputs, so frames leave before more
/// come in. Nodes where frames come in take turns, so that no endless input starves another.
class Scheduler {
 public:
  /// `options` has its threads and streams filled in.
  Scheduler(const RunOptions& options, Device* device, Monitor& monitor);

  /// Returns when every node has finished, or the run was aborted, and the device is idle.
  void run(Network network);

  // These may be called from any thread, at any time.

  void stop();
  bool was_stopped() const { return stopped_; }
  /// Adds its part to a report that has all the plan's steps.
  void add_statistics(RunReport& report) const;
  /// Applies `control` to the stages of a plan step, between its frames: as soon as it can, or
  /// just before the first frame whose index reaches `at_frame`.
  void post(size_t plan_step, Control control, std::optional<uint64_t> at_frame = {});
  /// With RunOptions::fed: calls `give` while the source is between calls, and waits until all that
  /// it then reads has left the network. False if the run ended first.
  bool feed(const std::function<void()>& give);
  /// Releases feed(), also when run() was never reached.
  void end_feeding();

 private:
  using Retained = decltype(Submission::retained);
  /// The threads that serve some of the nodes: the pool, the main thread or a node's own.
  struct Executor {
    std::vector<Node*> nodes;  ///< Furthest downstream first; then the entrances, in turn.
    std::deque<std::unique_ptr<Task>> resumable;
    std::vector<Retained> finished;  ///< By the device, and yet to be let go of.
    std::condition_variable wake;
    int threads = 0;  ///< That the scheduler starts for it.
    int sleeping = 0;
  };
  struct Posted {
    size_t plan_step;
    Control control;
    std::optional<uint64_t> at_frame;
  };
  enum class Next { Nothing, Control, Items, Finish, Tick };
  using Lock = std::unique_lock<std::mutex>;

  void assign_executors();
  void connect_interactive_steps();
  void command_sources(const Command& command);
  void serve(Executor& executor);
  static void sleep(Executor& executor, Lock& lock);
  Next next_for(const Node& node) const;
  std::unique_ptr<Task> start_task(Executor& executor);
  Task::Work take_work(Node& node, Next next);
  void execute(std::unique_ptr<Task> task, Lock& lock);
  void watch(Node& node, Submission submission, std::unique_ptr<Task> waiting);
  void release(Retained retained, const Node& node, Lock& lock);
  void release_finished(Executor& executor, Lock& lock);
  void complete(Task& task);
  void deliver_posted();
  void abort(const Diagnostic& diagnostic, Lock& lock);
  void wake_executors();
  bool is_over() const;
  bool is_hungry() const;

  const RunOptions& options_;
  Monitor& monitor_;
  std::atomic<bool> stopping_ = false;
  std::atomic<size_t> unfinished_with_pins_ = 0;
  std::atomic<bool> stopped_ = false;
  TaskEnvironment environment_;

  mutable std::mutex mutex_;
  int streams_used_ = 0;  ///< Once the run is over, as is the next.
  std::map<size_t, QueueReport> final_queues_;
  Network network_;
  std::deque<Executor> executors_;
  std::vector<Posted> posted_;
  std::optional<Diagnostic> overrun_;
  size_t unfinished_nodes_ = 0;
  int outstanding_ = 0;  ///< Tasks and submissions that have not completed.
  bool aborted_ = false;
  bool feeding_ended_ = false;
  std::condition_variable hungry_;
};

}  // namespace framelane::run
