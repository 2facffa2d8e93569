// How a task feeds its items to each stage. What it offers those stages is in task_context.cpp.

#include "run/task.h"

#include <algorithm>
#include <utility>

#include "framelane/transfer.h"

namespace framelane::run {
namespace {

bool is_scarce(const Payload& payload) { return payload.buffer && payload.buffer->is_scarce(); }

/// `frame` itself, unless its content, an attachment or an ancestor has to be copied.
Frame without_scarce_buffers(const Frame& frame, StepContext& context) {
  if (!frame) return frame;
  Frame parent = without_scarce_buffers(frame->parent, context);
  if (parent == frame->parent && !is_scarce(frame->payload) &&
      std::ranges::none_of(frame->attachments, is_scarce, &Attachment::payload)) {
    return frame;
  }
  const auto copy_if_scarce = [&](Payload& payload) {
    if (!is_scarce(payload)) return;
    const bool is_mapped = payload.memory() == MemoryType::DmaBuf;
    payload = copy_payload(payload, is_mapped ? MemoryType::Host : payload.memory(), context);
  };
  FrameData copy = *frame;
  copy.parent = std::move(parent);
  copy_if_scarce(copy.payload);
  for (Attachment& attachment : copy.attachments) copy_if_scarce(attachment.payload);
  return make_frame(std::move(copy));
}

}  // namespace

Task::Task(const TaskEnvironment& environment, Node& node, uint64_t ticket, Work work)
    : node(node),
      ticket(ticket),
      environment_(environment),
      work_(std::move(work)),
      input_(std::move(work_.input)),
      device_work_(environment.streams) {
  if (environment.monitor.measures_latency()) stopwatch_.emplace();
}

bool Task::run() {
  Clock::time_point start = Clock::now();
  output_.reserve(std::max(input_.size(), work_.produce_frames));
  for (; stage_index_ < node.stages.size(); ++stage_index_) {
    const uint64_t calls_before = calls_;
    if (stopwatch_ && !continuation_) stopwatch_->begin_stage(stage(), input_, start);
    const bool done = run_stage();
    if (done && !stage().graph_goes_on) end_device_work();
    const Clock::time_point end = Clock::now();
    stage().tally->nanoseconds += std::chrono::nanoseconds(end - start).count();
    if (Trace* trace = environment_.monitor.trace(); trace != nullptr && calls_ > calls_before) {
      trace->host_span(stage().plan_step, start, end, std::max(input_.size(), output_.size()));
    }
    if (!done) return false;
    start = end;
    if (stopwatch_) stopwatch_->end_stage(stage(), is_producing(), output_, end);
    account_for_stage();
    input_.swap(output_);
    output_.clear();
    cursor_ = 0;
    control_done_ = false;
  }
  drop_unwanted_output();
  return true;
}

void Task::abandon() {
  if (!uses_device_) return;
  try {
    if (auto submission = device_work_.submit()) submissions.push_back(*std::move(submission));
  } catch (const Error&) {
    // The device is lost, so nothing runs on it any more.
  }
}

bool Task::run_stage() {
  if (environment_.monitor.has_halted() && cursor_ == 0) drop_input_after_failure();
  if (continuation_) {
    call_step([&, resume = std::exchange(continuation_, nullptr)] { resume(*this); });
  }
  while (!continuation_) {
    output_mark_ = output_.size();
    infos_.clear();
    if (is_producing() && wants_more_frames()) {
      produce();
    } else if (cursor_ < input_.size()) {
      handle_next_input();
    } else if (work_.control && !std::exchange(control_done_, true)) {
      call_step([&] { work_.control(stage(), *this); });
    } else {
      return true;
    }
  }
  return false;
}

bool Task::wants_more_frames() const {
  return !source_ended && !source_paused_ && produced < work_.produce_frames &&
         produced_bytes_ < work_.produce_bytes;
}

void Task::produce() {
  source_ended = true;  // Stays so if the source throws.
  call_step([&] { source_ended = !stage().step->produce(*this); });
  source_paused_ = output_.size() == output_mark_;
}

bool Task::is_for_stage(const Item& item) const {
  if (item.event || item.refused != stage().is_fallback) return false;
  const FrameInfo& info = item.frame->info;
  if (info.is_side_track()) return stage().traits.takes_side_tracks;
  return !info.opaque || stage().traits.takes_opaque;
}

/// A gap or an opaque frame stands for its whole set.
void Task::reduce_zipped_set() {
  const auto passes_by = std::ranges::find_if(
      input_, [this](const Item& item) { return item.frame && !is_for_stage(item); });
  if (passes_by != input_.end()) input_ = Items{*passes_by};
}

/// Frames are let go of here, since their release callbacks must not run under the scheduler's
/// lock.
void Task::drop_unwanted_output() {
  std::erase_if(input_, [this](const Item& item) {
    if (item.event) return false;
    return std::ranges::count(node.outputs, item.pin, &Queue::from_pin) == 0 ||
           (item.frame->info.is_side_track() && !node.feeds_side_tracks);
  });
}

void Task::handle_next_input() {
  if (stage().zips) reduce_zipped_set();
  Item& item = input_[cursor_];
  const bool is_set = stage().zips && (input_.size() > 1 || is_for_stage(item));
  input_pin_ = stage_index_ == 0 ? item.pin : 0;
  if (is_set || is_for_stage(item)) return handle_frames();
  cursor_ += 1;
  gaps_in_ += item.is_gap() ? 1 : 0;
  frames_in_ += item.is_counted() ? 1 : 0;
  item.pin = 0;
  if (item.event) return handle_event(std::move(item));
  output_.push_back(std::move(item));
}

void Task::handle_event(Item item) {
  const Event event{*item.event, item.frame->info};
  event_to_pass_ = std::move(item);
  call_step([&] { stage().step->on_event(event, *this); });
}

void Task::handle_frames() {
  const Stage& current = stage();
  const size_t limit = current.zips ? input_.size() : current.traits.max_batch;
  for (; cursor_ < input_.size() && frames_.size() < limit; ++cursor_) {
    Item& item = input_[cursor_];
    if (!current.zips && !is_for_stage(item)) break;
    if (item.frame && (infos_.empty() || !current.zips)) infos_.push_back(item.frame->info);
    frames_.push_back(std::move(item.frame));
  }
  frames_in_ += std::ranges::count(infos_, false, &FrameInfo::auxiliary);
  call_step([&] {
    if (current.traits.keeps_frames) {
      for (Frame& frame : frames_) frame = without_scarce_buffers(frame, *this);
    }
    current.zips ? current.step->join(frames_, *this) : current.step->process_batch(frames_, *this);
  });
}

template <class Call>
void Task::call_step(Call&& call) {
  Stage& current = stage();
  const bool may_copy = current.traits.keeps_frames && environment_.device != nullptr;
  if (!uses_device_ && (current.on_device || may_copy)) begin_device_work();
  launch_mark_ = launches_.size();
  calls_ += 1;
  try {
    call();
  } catch (...) {
    undo_call(diagnose_current_exception());
  }
  frames_.clear();
  end_call();
}

/// Puts a gap for each frame of the call in place of whatever it had sent.
void Task::undo_call(const Diagnostic& diagnostic) {
  output_.resize(output_mark_);
  launches_.resize(launch_mark_);
  failures_.clear();
  continuation_ = nullptr;
  for (const FrameInfo& info : infos_) fail(info, diagnostic);
  if (infos_.empty()) failures_.push_back(diagnostic);
}

void Task::end_call() {
  if (continuation_) {
    flush_launches();
    return submissions.push_back(device_work_.suspend());
  }
  if (!is_in_shared_graph()) end_device_work();
  if (!failures_.empty()) report_failures();
  if (!event_to_pass_) return;
  if (stage().join == nullptr) output_.push_back(*std::move(event_to_pass_));
  event_to_pass_.reset();
}

void Task::report_failures() {
  if (stage().remake && !work_.control) restart_step();
  for (Diagnostic& failure : std::exchange(failures_, {})) {
    environment_.monitor.frame_failed(*stage().tally, std::move(failure));
  }
}

void Task::drop_input_after_failure() {
  const auto is_after = [this](const Item& item) {
    return item.frame && item.is_counted() &&
           environment_.monitor.comes_after_failure(item.frame->info);
  };
  if (stage().zips && std::ranges::any_of(input_, is_after)) input_.clear();
  std::erase_if(input_, is_after);
}

/// The old step first sends what it holds. It stays if no new one can be made.
void Task::restart_step() {
  try {
    std::exchange(stage().step, stage().remake())->finish(*this);
    count_named("restarts", 1);
  } catch (...) {
    failures_.push_back(diagnose_current_exception());
  }
}

bool Task::is_in_shared_graph() const {
  return stage().graph_goes_on ||
         (stage_index_ > 0 && node.stages[stage_index_ - 1]->graph_goes_on);
}

/// The calls of a shared graph are one piece of device work, which follows all the task's input.
void Task::begin_device_work() {
  uses_device_ = true;
  const auto inputs = event_to_pass_ ? std::span(&event_to_pass_->frame, 1) : std::span(frames_);
  if (!is_in_shared_graph()) return device_work_.begin(stage(), inputs);
  Stage& first = *node.stages.front();
  device_work_.begin(first, inputs);
  for (const Item& item : std::span(input_).subspan(cursor_)) {
    device_work_.begin(first, {&item.frame, 1});
  }
}

void Task::flush_launches() {
  if (launches_.empty()) return;
  const std::vector<ReplayableWork> launches = std::exchange(launches_, {});
  launch_mark_ = 0;
  try {
    stage().replayer->run(launches, *this);
  } catch (...) {
    // Earlier stages have already sent the frames that this work was to fill.
    throw FatalError(diagnose_current_exception());
  }
}

void Task::end_device_work() {
  if (!uses_device_) return;
  flush_launches();
  uses_device_ = false;
  if (auto submission = device_work_.submit()) submissions.push_back(*std::move(submission));
}

void Task::account_for_stage() {
  const Stage& current = stage();
  Tally& tally = *current.tally;
  if (current.is_first) tally.frames_in += is_producing() ? produced : frames_in_;
  if (current.is_sink) {
    environment_.monitor.frames_sunk(tally, frames_in_ + gaps_in_);
    output_.clear();
  } else if (current.is_last) {
    tally.frames_out += std::ranges::count_if(output_, &Item::is_counted);
  }
  tally.calls += calls_;
  frames_in_ = gaps_in_ = calls_ = 0;
}

}  // namespace framelane::run
