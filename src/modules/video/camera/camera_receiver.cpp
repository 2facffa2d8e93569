#include "modules/video/camera/camera_receiver.h"

#include <fmt/core.h>

#include <cmath>
#include <set>
#include <utility>

#include "core/dma_buffer.h"
#include "modules/video/camera/camera_packets.h"
#include "modules/video/camera/capture_clock.h"
#include "modules/video/camera/capture_queue.h"

namespace framelane::video {
namespace {

/// Why frames are lost. Each is told once.
struct Loss {
  const char* message;
  const char* fix;
};

constexpr Loss kSkipped{"the camera's driver skipped frames",
                        "Raise buffers, or use format=mjpeg or a smaller size."};
constexpr Loss kDamaged{"the camera sent damaged or incomplete frames",
                        "If it goes on, try another cable or port, or format=mjpeg."};
constexpr Loss kStarved{"frames find no free DMABUF buffer, since the pipeline holds too many",
                        "Raise buffers, lighten the pipeline, or use memory=host."};

Payload pooled_copy(const Payload& picture) {
  Payload copy = Payload::allocate(picture.format, host_pool());
  copy_content(picture, copy);
  return copy;
}

class Receiver {
 public:
  Receiver(V4l2Device camera, const CaptureSettings& settings, LiveThread& thread)
      : settings_(settings),
        thread_(thread),
        queue_(std::move(camera), settings.format, settings.buffers, settings.memory),
        origin_(std::make_shared<VideoOrigin>(
            VideoOrigin{.track = make_camera_track(settings.format, settings.rate)})),
        packets_(origin_->track),
        next_(settings.stream) {
    next_.duration_ns = settings.rate > 0 ? std::llround(1e9 / settings.rate) : 0;
    gate_.close();
  }

  void run() {
    LiveClock::time_point last_whole = LiveClock::now();
    while (!thread_.stop_requested()) {
      std::optional<Capture> capture = queue_.next(kStopCheckInterval);
      if (capture && accept(*std::move(capture))) {
        last_whole = LiveClock::now();
      } else if (LiveClock::now() - last_whole > from_seconds(settings_.timeout_seconds)) {
        throw Error("E685",
                    fmt::format("{} gave no whole frame for {} s", describe(next_),
                                settings_.timeout_seconds),
                    "Check its cable and its signal, or raise timeout.");
      }
    }
  }

 private:
  /// Returns whether the frame was whole.
  bool accept(Capture capture) {
    count_skipped(capture.sequence);
    next_.timestamp_ns = clock_.wall_time_ns(capture.taken, CaptureClock::now());
    const bool is_raw = settings_.format.encoding->pixels.has_value();
    if (!capture.is_damaged &&
        (is_raw ? send_picture(std::move(capture)) : send_packet(capture.filled[0]))) {
      return true;
    }
    thread_.count("damaged");
    lose(1, kDamaged);
    return false;
  }

  void count_skipped(uint32_t sequence) {
    // The numbers wrap round, and some drivers repeat them or start again.
    const auto step = static_cast<int32_t>(sequence - last_sequence_.value_or(sequence));
    last_sequence_ = sequence;
    if (step > 1) lose(step - 1, kSkipped);
  }

  bool send_picture(Capture capture) {
    const auto planes = settings_.format.locate(capture.filled);
    if (!planes) return false;
    FrameData frame{next_, {settings_.format.image, std::move(capture.buffer), *planes}};
    frame.attach(origin_);
    if (queue_.is_starving() && !relieve_driver(frame.payload)) return true;
    push({make_frame(std::move(frame))});
    return true;
  }

  /// Frees a buffer. Returns false if that takes dropping `newest`.
  bool relieve_driver(Payload& newest) {
    if (settings_.memory == MemoryType::Host) {
      newest = pooled_copy(newest);
      thread_.count("copied");
      return true;
    }
    lose(1, kStarved);
    return thread_.buffer().pop(LiveClock::duration::zero()).has_value();
  }

  bool send_packet(std::span<const uint8_t> bytes) {
    if (!packets_.is_plausible(bytes)) return false;
    std::optional<Packet> packet = packets_.pack(bytes, next_);
    if (!packet) return true;
    const bool follows_jump = gate_.is_closed();
    if (gate_.admits(*packet)) {
      push({to_frame(*std::move(packet), next_), follows_jump});
    } else {
      thread_.count("dropped");
    }
    return true;
  }

  void push(LiveBuffer::Item item) {
    thread_.buffer().push(std::move(item));
    next_.index += 1;
  }

  void lose(uint64_t count, const Loss& loss) {
    gate_.close();
    thread_.count("dropped", count);
    if (!told_.insert(&loss).second) return;
    thread_.report({.severity = Severity::Warning,
                    .code = "W686",
                    .location = {.path = describe(next_)},
                    .message = std::string(loss.message) + "; --stats counts them as dropped",
                    .fix = loss.fix});
  }

  const CaptureSettings& settings_;
  LiveThread& thread_;
  CaptureQueue queue_;
  const std::shared_ptr<const VideoOrigin> origin_;
  CameraPackets packets_;
  FrameInfo next_;
  CaptureClock clock_;
  KeyFrameGate gate_;
  std::optional<uint32_t> last_sequence_;
  std::set<const Loss*> told_;
};

}  // namespace

void receive_frames(V4l2Device camera, const CaptureSettings& settings, LiveThread& thread) {
  Receiver(std::move(camera), settings, thread).run();
}

}  // namespace framelane::video
