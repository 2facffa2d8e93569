#include "modules/track/tracker/streams.h"

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cmath>

#include "framelane/detections.h"
#include "modules/track/tracker/properties.h"

namespace framelane::track {
namespace {

std::shared_ptr<Buffer> allocate_bytes(size_t size, MemoryType memory, StepContext& context) {
  return context.allocate(EncodedFormat{.size = size}, memory).buffer;
}

size_t state_bytes(const Settings& settings, int keypoint_count) {
  Carver measure{nullptr};
  static_cast<void>(Pool(measure, settings.max_tracks, keypoint_count));
  static_cast<void>(
      Scratch(measure, settings.max_tracks, settings.max_detections(), keypoint_count));
  return measure.used;
}

int* as_flag(const Buffer& buffer) { return reinterpret_cast<int*>(buffer.data()); }

void set_times(const Tuning& tuning, FrameClock::Tick tick, Job& job) {
  job.pace = static_cast<float>(std::clamp(std::sqrt(kUsualRate / tick.rate), 0.3, 3.0));
  job.patience = std::max(static_cast<int>(std::lround(tuning.patience * tick.rate)), 1);
  // No track outlives the longest of these.
  job.elapsed = static_cast<int>(std::min<double>(tick.elapsed, job.patience + 2));
}

}  // namespace

Frame Prepared::result(const FrameData& input) && {
  Payload trails = Payload::wrap(
      TensorFormat{ElementType::U8,
                   {static_cast<int64_t>(tracks.count), int64_t{sizeof(kernel::Trail)}}},
      output);
  trails.planes[0].data = reinterpret_cast<uint8_t*>(job.trails);
  FrameData made{input.info, Payload::wrap(std::move(tracks), std::move(output)), input.attachments,
                 input.parent};
  made.attach({.name = std::string(kTrailsAttachment), .payload = std::move(trails)});
  return make_frame(std::move(made));
}

Streams::Streams(const StepSetup& setup, MemoryType memory)
    : properties_(setup.properties), settings_(make_settings(properties_)), memory_(memory) {}

Prepared Streams::prepare(const Frame& frame, StepContext& context) {
  Job job{.detections = detections_in(frame->payload)};
  const int keypoint_count = job.detections.keypoint_count;
  Stream& stream = stream_of(frame->info.stream, context);
  job.starts_stream = !stream.state;
  if (job.starts_stream) {
    check_keypoint_count(properties_, keypoint_count);
    stream.keypoint_count = keypoint_count;
    stream.layout = track_layout(keypoint_count);
  } else if (keypoint_count != stream.keypoint_count) {
    throw Error(
        "E412",
        fmt::format("the detections have {} keypoints; expected {}, as earlier in the stream",
                    keypoint_count, stream.keypoint_count),
        "Give each detector a stream or a Track of its own.");
  }

  const size_t detection_room = std::get<RecordsFormat>(frame->payload.format).count;
  RecordsFormat tracks{stream.layout, std::clamp<size_t>(detection_room, 1, settings_.max_tracks),
                       true};
  const size_t track_bytes = RecordsFormat::kHeaderBytes + tracks.count * tracks.layout->size;
  auto output =
      allocate_bytes(track_bytes + tracks.count * sizeof(kernel::Trail), memory_, context);
  if (job.starts_stream) {
    stream.state = allocate_bytes(state_bytes(settings_, keypoint_count), memory_, context);
  }

  job.state = stream.state->data();
  job.tracks = {output->data(), keypoint_count, true};
  job.trails = reinterpret_cast<kernel::Trail*>(output->data() + track_bytes);
  job.overflowed = as_flag(*overflowed_);
  job.detection_room = static_cast<int>(detection_room);
  set_times(settings_.tuning(keypoint_count), stream.clock.tick(frame->info), job);
  return {job, stream.state, std::move(output), std::move(tracks)};
}

Streams::Stream& Streams::stream_of(uint32_t id, StepContext& context) {
  const std::lock_guard lock(mutex_);
  if (!overflowed_) {
    const bool is_on_device = memory_ == MemoryType::CudaDevice;
    overflowed_ =
        allocate_bytes(sizeof(int), is_on_device ? MemoryType::HostPinned : memory_, context);
    *as_flag(*overflowed_) = 0;
  }
  return streams_[id];
}

void Streams::handle(const Event& event) {
  if (event.kind != EventKind::EndStream) return;
  const std::lock_guard lock(mutex_);
  streams_.erase(event.info.stream);
}

void Streams::report_overflow(StepContext& context) {
  {
    const std::lock_guard lock(mutex_);
    if (has_warned_ || !overflowed_ || std::atomic_ref(*as_flag(*overflowed_)).load() == 0) return;
    has_warned_ = true;
  }
  context.report(
      {.severity = Severity::Warning,
       .code = "W413",
       .message = fmt::format("a stream has more than {} tracks, or a frame more than {} "
                              "detections, so the weakest are dropped",
                              settings_.max_tracks, settings_.max_detections()),
       .fix = "Raise max_tracks."});
}

bool Streams::may_yet_overflow() const {
  const std::lock_guard lock(mutex_);
  return overflowed_ && !has_warned_;
}

}  // namespace framelane::track
