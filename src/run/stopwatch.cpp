#include "run/stopwatch.h"

#include <utility>

#include "run/stage.h"

namespace framelane::run {
namespace {

/// Frames that a step drops in silence are never asked for, so old ones must be forgotten.
constexpr size_t kHeldGeneration = 2048;

bool may_hold_frames(const Stage& stage) { return stage.traits.kind != StepKind::Stateless; }

void add_wait(Latency& latency, Clock::time_point since, Clock::time_point now) {
  if (since != Clock::time_point()) latency.add(std::chrono::duration<double>(now - since).count());
}

/// Codecs round times to their own ticks, and number frames anew.
FrameKey key_of(const FrameInfo& info) {
  constexpr int64_t kHalfMillisecond = 500'000;
  const int64_t milliseconds = (info.timestamp_ns / kHalfMillisecond + 1) / 2;
  return {info.stream, milliseconds, milliseconds == 0 ? info.index : 0};
}

}  // namespace

void HeldFrames::add(const FrameKey& key, const Stamps& stamps) {
  const std::lock_guard lock(mutex_);
  if (recent_.size() == kHeldGeneration) older_ = std::exchange(recent_, {});
  recent_.insert_or_assign(key, stamps);
  newest_ = stamps;
}

std::optional<Stamps> HeldFrames::take(const FrameKey& key) {
  const std::lock_guard lock(mutex_);
  for (auto* frames : {&recent_, &older_}) {
    if (auto found = frames->extract(key)) return found.mapped();
  }
  return std::nullopt;
}

Stamps HeldFrames::newest() {
  const std::lock_guard lock(mutex_);
  return newest_;
}

void Stopwatch::begin_stage(const Stage& stage, const Items& input, Clock::time_point now) {
  stage_start_ = now;
  arrivals_.clear();
  next_arrival_ = 0;
  for (const Item& item : input) {
    if (!item.frame || !item.is_counted()) continue;
    arrivals_.push_back(
        {key_of(item.frame->info),
         {item.stamps.left_source, stage.is_first ? now : item.stamps.entered_step}});
    if (stage.zips) break;  // A set counts as its first frame.
  }
}

void Stopwatch::end_stage(Stage& stage, bool is_source, Items& output, Clock::time_point now) {
  if (is_source) {
    for (Item& item : output) item.stamps = {now, stage_start_};
  } else if (!stage.is_sink) {
    pass_stamps_on(stage, output);
  }
  if (!stage.is_last) return;

  Tally& tally = *stage.tally;
  const std::lock_guard lock(tally.mutex);
  if (stage.is_sink) {
    for (const Arrival& arrival : arrivals_) {
      add_wait(tally.latency, arrival.stamps.entered_step, now);
      add_wait(tally.end_to_end, arrival.stamps.left_source, now);
    }
    return;
  }
  for (const Item& item : output) {
    if (item.is_counted()) add_wait(tally.latency, item.stamps.entered_step, now);
  }
}

/// Most steps keep their order, so the search starts after the last match.
Stopwatch::Arrival* Stopwatch::find_arrival(const FrameKey& key) {
  for (size_t tried = 0; tried < arrivals_.size(); ++tried, ++next_arrival_) {
    if (next_arrival_ == arrivals_.size()) next_arrival_ = 0;
    if (arrivals_[next_arrival_].key == key) return &arrivals_[next_arrival_++];
  }
  return nullptr;
}

/// A frame that matches none was made when the newest came in.
Stamps Stopwatch::stamps_for(Stage& stage, const FrameKey& key) {
  if (Arrival* arrival = find_arrival(key)) {
    arrival->has_left = true;
    return arrival->stamps;
  }
  if (const auto held = may_hold_frames(stage) ? stage.held.take(key) : std::nullopt) return *held;
  return arrivals_.empty() ? stage.held.newest() : arrivals_.back().stamps;
}

void Stopwatch::pass_stamps_on(Stage& stage, Items& output) {
  for (Item& item : output) {
    if (item.is_counted() || item.is_gap()) {
      item.stamps = stamps_for(stage, key_of(item.frame->info));
    }
  }
  if (!may_hold_frames(stage)) return;
  for (const Arrival& arrival : arrivals_) {
    if (!arrival.has_left) stage.held.add(arrival.key, arrival.stamps);
  }
}

}  // namespace framelane::run
