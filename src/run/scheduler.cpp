#include "run/scheduler.h"

#include <fmt/core.h>

#include <algorithm>
#include <thread>
#include <utility>

namespace framelane::run {
namespace {

constexpr size_t kPool = 0;
constexpr size_t kMainThread = 1;

/// How far one branch into a join may run ahead of another.
constexpr size_t kLongestOverrun = 10'000;
constexpr size_t kLargestOverrunBytes = size_t{8} << 30;

/// For a node that is about to send more into a full queue.
std::optional<Diagnostic> check_overrun(const Node& node) {
  for (const Queue* output : node.outputs) {
    if (!output->is_full()) continue;
    if (output->items.size() < kLongestOverrun && output->bytes < kLargestOverrunBytes) continue;
    return Diagnostic{
        .code = "E901",
        .location = {.path = output->consumer->head().tally->id},
        .message = fmt::format("{} frames wait here for their partners on another branch; "
                               "the limit is {} frames or {} GiB",
                               output->items.size(), kLongestOverrun, kLargestOverrunBytes >> 30),
        .fix = "make the other branch send a frame or a gap for each of its inputs"};
  }
  return std::nullopt;
}

/// Whether work reaches `node` from outside its executor, and so might never run out.
bool is_entrance(const Node* node) {
  return node->is_source || std::ranges::any_of(node->inputs, [node](const Queue* input) {
           return input->producer->executor != node->executor;
         });
}

/// By the plan step that they feed.
std::map<size_t, QueueReport> queue_reports(const Network& network) {
  std::map<size_t, QueueReport> reports;
  for (const Queue& queue : network.queues) {
    QueueReport& report = reports[queue.consumer->head().plan_step];
    report.frames += queue.items.size();
    report.bytes += queue.bytes;
    report.peak_frames += queue.peak_items;
    report.capacity += queue.capacity;
  }
  return reports;
}

}  // namespace

Scheduler::Scheduler(const RunOptions& options, Device* device, Monitor& monitor)
    : options_(options),
      monitor_(monitor),
      environment_{monitor, device, nullptr, stopping_, unfinished_with_pins_} {}

void Scheduler::run(Network network) {
  std::optional<StreamPool> streams;
  if (environment_.device != nullptr) streams.emplace(*environment_.device, options_.streams);
  Lock lock(mutex_);
  if (streams) environment_.streams = &*streams;
  network_ = std::move(network);
  unfinished_nodes_ = network_.nodes.size();
  unfinished_with_pins_ = std::ranges::count(network_.nodes, true, &Node::has_pins);
  assign_executors();
  connect_interactive_steps();
  deliver_posted();

  std::vector<std::jthread> threads;
  try {
    if (streams) streams->start();
    for (Executor& executor : executors_) {
      for (int thread = 0; thread < executor.threads; ++thread) {
        threads.emplace_back([this, &executor] { serve(executor); });
      }
    }
  } catch (const std::system_error& error) {
    abort({.code = "E101",
           .message = fmt::format("cannot start a thread: {}", error.what()),
           .fix = streams ? "lower --threads and --streams" : "lower --threads"},
          lock);
  }
  lock.unlock();
  serve(executors_[kMainThread]);
  threads.clear();
  lock.lock();
  if (streams) streams_used_ = streams->streams_used();
  environment_.streams = nullptr;
  lock.unlock();
  streams.reset();

  lock.lock();
  executors_.clear();
  final_queues_ = queue_reports(network_);
  for (auto& [step, queue] : final_queues_) queue.frames = queue.bytes = 0;  // After an abort.
  const Network finished = std::exchange(network_, {});
  lock.unlock();
}

void Scheduler::stop() {
  const Lock lock(mutex_);
  stopped_ = true;
  stopping_ = true;
  deliver_posted();
  wake_executors();
}

void Scheduler::add_statistics(RunReport& report) const {
  const Lock lock(mutex_);
  report.threads = options_.threads;
  report.streams =
      environment_.streams != nullptr ? environment_.streams->streams_used() : streams_used_;
  const auto queues = network_.nodes.empty() ? final_queues_ : queue_reports(network_);
  for (const auto& [step, queue] : queues) report.steps[step].queue = queue;
}

void Scheduler::post(size_t plan_step, Control control, std::optional<uint64_t> at_frame) {
  const Lock lock(mutex_);
  posted_.push_back({plan_step, std::move(control), at_frame});
  deliver_posted();
  wake_executors();
}

bool Scheduler::feed(const std::function<void()>& give) {
  Lock lock(mutex_);
  const auto wait_until_hungry = [&] {
    hungry_.wait(lock, [this] { return feeding_ended_ || is_hungry(); });
    return !feeding_ended_;
  };
  if (!wait_until_hungry()) return false;
  give();
  for (Node& node : network_.nodes) node.is_hungry = false;
  wake_executors();
  return wait_until_hungry();
}

void Scheduler::end_feeding() {
  const Lock lock(mutex_);
  feeding_ended_ = true;
  hungry_.notify_all();
}

/// Whether nothing is in progress, and nothing can start until the source is given more.
bool Scheduler::is_hungry() const {
  const auto is_at_rest = [this](const Node& node) { return next_for(node) == Next::Nothing; };
  return !stopping_ && outstanding_ == 0 && std::ranges::any_of(network_.nodes, &Node::is_hungry) &&
         std::ranges::all_of(network_.nodes, is_at_rest);
}

/// Passes on what came from outside, which waits here until the nodes exist.
void Scheduler::deliver_posted() {
  if (network_.nodes.empty()) return;
  for (Node& node : network_.nodes) {
    if (stopping_) node.source_ended = true;
    for (const auto& [plan_step, control, at_frame] : posted_) {
      const auto is_target = [target = plan_step](const Stage& stage) {
        return stage.plan_step == target;
      };
      if (std::ranges::none_of(node.stages, [&](const auto& one) { return is_target(*one); })) {
        continue;
      }
      Control aimed = [is_target, apply = control](Stage& stage, StepContext& context) {
        if (is_target(stage)) apply(stage, context);
      };
      if (at_frame) {
        node.timed_controls.emplace(*at_frame, std::move(aimed));
      } else {
        node.controls.push_back(std::move(aimed));
      }
    }
  }
  posted_.clear();
}

void Scheduler::assign_executors() {
  executors_.resize(2);
  executors_[kPool].threads = options_.threads;
  for (auto node = network_.nodes.rbegin(); node != network_.nodes.rend(); ++node) {
    const StepKind kind = node->head().traits.kind;
    node->executor = kind == StepKind::MainThread ? kMainThread : kPool;
    if (kind == StepKind::Blocking || node->head().traits.own_threads) {
      node->executor = executors_.size();
      executors_.emplace_back().threads = node->concurrency;
    }
    executors_[node->executor].nodes.push_back(&*node);
  }
  for (Executor& executor : executors_) {
    std::stable_partition(executor.nodes.begin(), executor.nodes.end(), std::not_fn(is_entrance));
  }
}

void Scheduler::connect_interactive_steps() {
  for (Node& node : network_.nodes) {
    InteractiveStep* step = node.head().interactive;
    if (step == nullptr) continue;
    step->set_control(
        {[this] { stop(); }, [this](const Command& command) { command_sources(command); }});
    node.wish = step->wish();
  }
}

void Scheduler::command_sources(const Command& command) {
  const Lock lock(mutex_);
  for (Node& node : network_.nodes) {
    if (!node.is_source || node.source_ended) continue;
    node.controls.emplace_back([command, head = &node.head()](Stage& stage, StepContext& context) {
      if (&stage == head) stage.step->on_command(command, context);
    });
  }
  wake_executors();
}

void Scheduler::serve(Executor& executor) {
  Lock lock(mutex_);
  for (;;) {
    release_finished(executor, lock);
    std::unique_ptr<Task> task = start_task(executor);
    wake_executors();
    if (task) {
      execute(std::move(task), lock);
    } else if (is_over()) {
      return;
    } else {
      sleep(executor, lock);
    }
  }
}

/// Until it is woken, or one of its nodes wants a tick.
void Scheduler::sleep(Executor& executor, Lock& lock) {
  constexpr auto kNever = InteractiveStep::Clock::time_point::max();
  auto until = kNever;
  for (const Node* node : executor.nodes) {
    if (node->running == 0) until = std::min(until, node->wish.tick_at);
  }
  executor.sleeping += 1;
  if (until == kNever) {
    executor.wake.wait(lock);
  } else {
    executor.wake.wait_until(lock, until);
  }
  executor.sleeping -= 1;
}

Scheduler::Next Scheduler::next_for(const Node& node) const {
  if (aborted_ || node.finishing || node.exclusive) return Next::Nothing;
  if (node.has_control()) return node.running == 0 ? Next::Control : Next::Nothing;
  if (node.is_drained() && node.wish.may_finish) {
    return node.running == 0 ? Next::Finish : Next::Nothing;
  }
  const bool can_start = node.wish.takes_input && node.has_free_slot() && node.has_input() &&
                         (node.output_room() > 0 || node.must_overrun());
  if (can_start) return Next::Items;
  const bool wants_tick = node.head().interactive != nullptr && node.running == 0 &&
                          node.wish.tick_at <= InteractiveStep::Clock::now();
  return wants_tick ? Next::Tick : Next::Nothing;
}

std::unique_ptr<Task> Scheduler::start_task(Executor& executor) {
  if (!executor.resumable.empty()) {
    std::unique_ptr<Task> task = std::move(executor.resumable.front());
    executor.resumable.pop_front();
    return task;
  }
  for (Node* node : executor.nodes) {
    const Next next = next_for(*node);
    if (next == Next::Nothing) continue;
    if (next == Next::Items && node->output_room() == 0 && !overrun_) {
      overrun_ = check_overrun(*node);
    }
    Task::Work work = take_work(*node, next);
    std::vector<uint32_t> streams;
    if (node->head().traits.kind == StepKind::PerStream) {
      for (const Item& item : work.input) {
        if (item.frame) streams.push_back(item.frame->info.stream);
      }
      node->busy_streams.insert(node->busy_streams.end(), streams.begin(), streams.end());
    }
    const uint64_t ticket = node->first_ticket + node->results.size();
    auto task = std::make_unique<Task>(environment_, *node, ticket, std::move(work));
    task->claimed_streams = std::move(streams);
    node->results.emplace_back();
    node->running += 1;
    outstanding_ += 1;
    if (is_entrance(node)) {
      const auto place = std::ranges::find(executor.nodes, node);
      std::rotate(place, place + 1, executor.nodes.end());
    }
    return task;
  }
  return nullptr;
}

Task::Work Scheduler::take_work(Node& node, Next next) {
  Task::Work work{.frames_allowed = options_.frame_limit.value_or(UINT64_MAX) - node.produced};
  if (next == Next::Control) {
    node.exclusive = true;
    work.control = node.take_control();
  } else if (next == Next::Finish) {
    node.finishing = true;
    work.control = [](Stage& stage, StepContext& context) { stage.step->finish(context); };
  } else if (next == Next::Tick) {
    work.control = [](Stage& stage, StepContext& context) {
      if (stage.interactive != nullptr) stage.interactive->tick(context);
    };
  } else if (node.is_source) {
    work.produce_frames = std::min({std::max<size_t>(node.output_room(), 1), work.frames_allowed,
                                    node.next_stop() - node.produced});
    work.produce_bytes = options_.queue_bytes;
  } else {
    work.input = node.take_input();
  }
  return work;
}

void Scheduler::execute(std::unique_ptr<Task> task, Lock& lock) {
  Node& node = task->node;
  const bool cancelled = aborted_;
  lock.unlock();
  bool done = true;
  std::optional<Diagnostic> fatal;
  try {
    if (!cancelled) done = task->run();
  } catch (const Error& error) {
    fatal = error.diagnostic();
  } catch (...) {
    fatal = diagnose_current_exception();
  }
  if (fatal) task->abandon();
  std::vector<Submission> submissions = std::exchange(task->submissions, {});

  lock.lock();
  if (fatal) abort(*fatal, lock);
  if (overrun_) abort(*std::exchange(overrun_, std::nullopt), lock);
  outstanding_ += static_cast<int>(submissions.size());
  for (Submission& submission : std::span(submissions).first(submissions.size() - (done ? 0 : 1))) {
    node.on_device += 1;
    watch(node, std::move(submission), nullptr);
  }
  if (!done) return watch(node, std::move(submissions.back()), std::move(task));
  complete(*task);
  if (aborted_) {
    lock.unlock();  // It still holds frames, whose release callbacks may call stop() or post().
    task.reset();
    lock.lock();
  }
}

/// Frees what `submission` holds once the device is done with it, and resumes `waiting`.
void Scheduler::watch(Node& node, Submission submission, std::unique_ptr<Task> waiting) {
  StreamPool::Slot& slot = *submission.stream;
  auto fence = submission.fence;
  struct Held {
    std::optional<Submission> submission;
    std::unique_ptr<Task> task;
  };
  auto held = std::make_shared<Held>(Held{std::move(submission), std::move(waiting)});
  const auto on_done = [this, &node, &slot, held](const Diagnostic* failure) {
    if (Trace* trace = monitor_.trace()) {
      trace->device_span(held->submission->plan_step, slot.number(), held->submission->start,
                         Clock::now());
    }
    auto retained = std::move(held->submission->retained);
    held->submission.reset();
    Lock lock(mutex_);
    release(std::move(retained), node, lock);
    if (failure != nullptr) abort(*failure, lock);
    if (held->task) {
      executors_[node.executor].resumable.push_back(std::move(held->task));
    } else {
      node.on_device -= 1;
    }
    outstanding_ -= 1;
    wake_executors();
  };
  environment_.streams->when_done(slot, std::move(fence), on_done);
}

/// While every worker is busy, the next that is free does it. Doing it here would only fight them
/// for the allocator's locks.
void Scheduler::release(Retained retained, const Node& node, Lock& lock) {
  if (node.executor == kPool && executors_[kPool].sleeping == 0) {
    executors_[kPool].finished.push_back(std::move(retained));
    outstanding_ += 1;
    return;
  }
  lock.unlock();  // Release callbacks may call stop() or post().
  retained.clear();
  lock.lock();
}

void Scheduler::release_finished(Executor& executor, Lock& lock) {
  while (!executor.finished.empty()) {
    Retained retained = std::move(executor.finished.back());
    executor.finished.pop_back();
    lock.unlock();
    retained.clear();
    lock.lock();
    outstanding_ -= 1;
  }
}

void Scheduler::complete(Task& task) {
  Node& node = task.node;
  node.running -= 1;
  node.exclusive = false;
  outstanding_ -= 1;
  if (node.running == 0) node.busy_streams.clear();
  for (const uint32_t stream : task.claimed_streams) std::erase(node.busy_streams, stream);
  node.produced += task.produced;
  if (task.source_ended)
    (options_.fed && node.has_pins ? node.is_hungry : node.source_ended) = true;
  if (node.produced == options_.frame_limit) node.source_ended = true;
  if (aborted_) return;

  if (const InteractiveStep* step = node.head().interactive) {
    node.wish = node.finishing ? InteractiveStep::Wish{} : step->wish();
  }
  node.deliver(task.ticket, task.take_output());
  node.dismiss_needless_sources();
  if (node.finishing) {
    for (Queue* output : node.outputs) {
      output->closed = true;
      output->consumer->dismiss_needless_sources();
    }
    unfinished_nodes_ -= 1;
    if (node.has_pins) unfinished_with_pins_ -= 1;
  }
}

void Scheduler::abort(const Diagnostic& diagnostic, Lock& lock) {
  aborted_ = true;
  for (Node& node : network_.nodes) node.wish = {};
  stopping_ = true;
  outstanding_ += 1;  // The run is not over until this has been reported.
  lock.unlock();      // The listener may call stop() or post().
  monitor_.run_aborted(diagnostic);
  lock.lock();
  outstanding_ -= 1;
}

/// Wakes one thread of each executor that has work. That thread wakes the next if more is left.
void Scheduler::wake_executors() {
  if (options_.fed && is_hungry()) hungry_.notify_all();
  for (Executor& executor : executors_) {
    if (executor.sleeping == 0) continue;
    const auto can_start = [this](const Node* node) { return next_for(*node) != Next::Nothing; };
    if (is_over() || !executor.resumable.empty() ||
        std::ranges::any_of(executor.nodes, can_start)) {
      executor.wake.notify_one();
    }
  }
}

bool Scheduler::is_over() const {
  return outstanding_ == 0 && (aborted_ || unfinished_nodes_ == 0);
}

}  // namespace framelane::run
