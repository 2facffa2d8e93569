#include "modules/display/playback.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>

namespace framelane::display {
namespace {

using namespace std::chrono_literals;
using std::chrono::nanoseconds;

/// Further behind than this, the clock is put back rather than the video hurried.
constexpr auto kLongestLag = 1s;
/// However late the pictures are, one is shown this often.
constexpr auto kLongestFreeze = 100ms;
/// Timestamps that are further apart are a jump, and not a wait.
constexpr nanoseconds kLongestWait = 10s;
constexpr nanoseconds kLongestPicture = 24h;
/// A live picture is shown some time after its timestamp, which evens out the network and the
/// bursts that B-frames come in. That delay grows to fit a late picture, and shrinks with each one.
constexpr nanoseconds kShortestLiveDelay = 80ms;
constexpr nanoseconds kLongestLiveDelay = 500ms;
constexpr nanoseconds kLiveCatchUp = 1ms;
constexpr nanoseconds kShortestLead = 100ms;
/// A key that is held down gets no further ahead than this.
constexpr size_t kMostRequests = 8;

bool has_time(const FrameInfo& picture) {
  return picture.duration_ns > 0 || picture.timestamp_ns != 0;
}

/// As a double, which cannot overflow.
double nanoseconds_between(int64_t earlier, int64_t later) {
  return static_cast<double>(later) - static_cast<double>(earlier);
}

}  // namespace

int64_t Playback::length_of(const FrameInfo& picture) const {
  if (!has_time(picture)) return options_.interval_ns;
  return std::clamp<int64_t>(picture.duration_ns, 0, kLongestPicture.count());
}

Playback::Time Playback::due() const {
  if (!options_.sync || !reference_) return {};
  if (is_live_) return live_due_;
  const FrameInfo& before = reference_->info;
  const FrameInfo& next = next_->info;
  const double gap = nanoseconds_between(before.timestamp_ns, next.timestamp_ns);
  const bool follows = next.stream == before.stream && gap > 0 &&
                       gap <= static_cast<double>(length_of(before) + kLongestWait.count());
  return reference_->at + nanoseconds(follows ? std::llround(gap) : length_of(before));
}

void Playback::schedule_live(double age_ns, Time now) {
  live_delay_ns_ =
      std::max<double>(live_delay_ns_ - kLiveCatchUp.count(), kShortestLiveDelay.count());
  if (age_ns <= kLongestLiveDelay.count()) live_delay_ns_ = std::max(live_delay_ns_, age_ns);
  // A time that is well ahead comes from another clock, and is not waited for.
  const bool is_ahead = age_ns < -3 * kShortestLiveDelay.count();
  live_due_ =
      now + nanoseconds(is_ahead ? 0 : std::llround(std::max(live_delay_ns_ - age_ns, -1e9)));
}

/// A paused live source is not held up, since it may also be recording.
bool Playback::may_skip_next(Time now) const {
  if (paused_) return is_live_ && shown_;
  if (!options_.sync || !shown_ || !has_time(next_->info) || !requests_.empty()) return false;
  return now > due() + nanoseconds(length_of(next_->info)) && now < drawn_at_ + kLongestFreeze;
}

bool Playback::takes_input(Time now) const { return !next_ || may_skip_next(now); }

bool Playback::offer(Frame frame, Time now) {
  if (seek_) {
    if (!seek_->has_begun) return false;
    if (frame->info.timestamp_ns <= seek_->target_ns) {
      seek_->best = std::move(frame);
    } else {
      conclude_seek(std::move(frame));
    }
    return false;
  }
  const bool drops = next_ && pass_next(now) && !paused_;
  const auto* presentation = frame->find<Presentation>();
  const nanoseconds time_of_day = options_.time_of_day().time_since_epoch();
  const double age = nanoseconds_between(frame->info.timestamp_ns, time_of_day.count());
  is_live_ = presentation != nullptr && presentation->live;
  is_live_ |= presentation == nullptr && std::abs(age) < kLongestWait.count();
  if (is_live_) schedule_live(age, now);
  replay_ = presentation != nullptr ? presentation->replay : std::nullopt;
  if (!origin_ns_) origin_ns_ = replay_ ? replay_->start_ns : frame->info.timestamp_ns;
  has_ended_ = false;
  next_ = std::move(frame);
  return drops;
}

void Playback::on_event(const Event& event) {
  if (event.kind == EventKind::BeginStream) {
    has_ended_ = has_released_ = false;
    if (seek_) seek_->has_begun = true;
    if (!replay_) origin_ns_.reset();
  } else if (event.kind == EventKind::EndStream && (!seek_ || seek_->has_begun)) {
    has_ended_ = true;
    if (seek_) conclude_seek(nullptr);
  }
}

void Playback::toggle_pause(Time now) {
  paused_ = !paused_;
  if (paused_) return;
  if (reference_) reference_->at = now;
  drawn_at_ = now;
  std::erase_if(requests_,
                [](const Request& one) { return one.kind == Request::Kind::StepForward; });
}

bool Playback::request(Request request) {
  using enum Request::Kind;
  if (request.kind != StepForward && (!replay_ || has_released_)) return false;
  if (request.kind == StepForward || request.kind == StepBack) paused_ = true;
  if (requests_.size() < kMostRequests) requests_.push_back(request);
  return true;
}

Frame Playback::pass_next(Time now) {
  const Time at = due();
  const bool keeps_pace = reference_ && !paused_ && has_time(next_->info) && now < at + kLongestLag;
  reference_ = {next_->info, keeps_pace ? at : now};
  return std::exchange(next_, nullptr);
}

void Playback::serve_requests(Time now) {
  using enum Request::Kind;
  for (; !requests_.empty() && shown_ && !seek_ && !chosen_; requests_.pop_front()) {
    const Request& request = requests_.front();
    if (request.kind == StepForward) {
      if (!next_ && !has_ended_) return;
      if (next_) chosen_ = pass_next(now);
    } else if (replay_) {
      const int64_t by_ns = request.kind == StepBack ? -1 : request.by_ns;
      begin_seek(request.kind == Restart ? replay_->start_ns : shown_->timestamp_ns + by_ns);
    }
  }
}

Frame Playback::take_due(Time now) {
  serve_requests(now);
  Frame frame = std::exchange(chosen_, nullptr);
  if (frame) {
    reference_ = {frame->info, now};
    restarts_clock_ = true;
  } else if (next_ && (!shown_ || (!paused_ && now >= due()))) {
    frame = pass_next(now);
  }
  if (frame) shown_ = frame->info;
  if (!frame && has_ended_ && !has_released_ && is_idle(now)) {
    has_released_ = true;
    command("release", {});
  }
  return frame;
}

void Playback::note_drawn(Time now) {
  drawn_at_ = now;
  if (std::exchange(restarts_clock_, false) && reference_) reference_->at = now;
}

Playback::Time Playback::next_change(Time now) const {
  if (chosen_ || (next_ && !shown_)) return now;
  if (paused_ || seek_) return Time::max();
  if (next_) return due();
  if (!reference_ || !options_.sync) return Time::max();
  const Time end = reference_->at + nanoseconds(length_of(reference_->info));
  return end > now ? end : Time::max();
}

bool Playback::is_idle(Time now) const {
  if (next_ || chosen_) return false;
  if (!shown_) return true;
  if (paused_ || options_.hold.value_or(!has_time(*shown_))) return false;
  // If the input ends during a seek, its source is gone.
  if (seek_) return true;
  return requests_.empty() && next_change(now) == Time::max();
}

std::optional<int64_t> Playback::position_ns() const {
  if (!shown_ || !has_time(*shown_) || is_live_) return std::nullopt;
  return std::max<int64_t>(shown_->timestamp_ns - origin_ns_.value_or(0), 0);
}

void Playback::begin_seek(int64_t target_ns) {
  const int64_t lead_ns = std::max(2 * length_of(*shown_), kShortestLead.count());
  seek_ = {.target_ns = target_ns, .lead_ns = lead_ns};
  next_.reset();
  ask_for_replay();
}

/// Counted from the video's start.
int64_t Playback::replay_from_ns() const {
  const int64_t target_ns =
      std::min(seek_->target_ns - replay_->start_ns, replay_->length_ns.value_or(INT64_MAX));
  return std::max<int64_t>(target_ns - seek_->lead_ns, 0);
}

void Playback::ask_for_replay() {
  seek_->has_begun = has_ended_ = false;
  Properties arguments;
  arguments.set("time", fmt::format("{:.9f}", static_cast<double>(replay_from_ns()) / 1e9));
  command("replay", std::move(arguments));
}

/// `following` is the first picture past the target, or null at the end of the video.
void Playback::conclude_seek(Frame following) {
  if (!seek_->best && replay_from_ns() > 0) {
    seek_->lead_ns *= 4;
    return ask_for_replay();
  }
  chosen_ = std::move(seek_->best);
  (chosen_ ? next_ : chosen_) = std::move(following);
  seek_.reset();
}

void Playback::command(const char* name, Properties arguments) const {
  if (shown_) arguments.set("stream", int64_t{shown_->stream});
  options_.command_sources({name, std::move(arguments)});
}

}  // namespace framelane::display
