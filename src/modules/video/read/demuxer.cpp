#include "modules/video/read/demuxer.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "framelane/diagnostic.h"
#include "modules/video/av/nal_units.h"
#include "modules/video/av/packet_times.h"
#include "modules/video/read/input_container.h"
#include "modules/video/read/order_timer.h"
#include "modules/video/read/timeline.h"
#include "modules/video/read/track_description.h"

namespace framelane::video {
namespace {

/// A search that holds this much stops, at a key frame that may be earlier than it need be.
constexpr size_t kMostHeldBytes = size_t{128} << 20;
constexpr int64_t kFirstStepBackNs = 500'000'000;
constexpr AVRational kAssumedFrameRate{25, 1};

/// Whether its key frames state their size. MP4 and Matroska hold that apart.
bool may_change_size(const AVCodecParameters& codec) {
  return codec.codec_id == AV_CODEC_ID_MPEG2VIDEO ||
         (has_nal_units(codec.codec_id) && length_prefix_size(codec) == 0);
}

}  // namespace

struct Demuxer::State {
  explicit State(DemuxerOptions given) : options(std::move(given)) {}

  void open() {
    auto opened = std::make_unique<InputContainer>(options);
    opened->inspect();
    container = std::move(opened);
    forget_position();
    has_met_picture = false;
    resized_video = nullptr;
  }

  void forget_position() {
    timeline = Timeline(container->times_may_jump() && !container->is_session());
    order_timer.reset();
    ahead.clear();
    has_ended = false;
    failure = nullptr;
  }

  void describe_tracks() {
    const std::vector<std::shared_ptr<Track>> found = container->describe_tracks();
    const std::shared_ptr<Track>& pictures = found[container->video().index];
    for (const auto& track : found) {
      if (track && track != pictures) pictures->side_tracks.push_back(track);
    }
    if (pictures->frame_rate.num > 0) frame_rate = pictures->frame_rate;
    if (options.adjust_track) options.adjust_track(*pictures);
    tracks.assign(found.begin(), found.end());
    video = pictures;
    if (may_change_size(*video->parameters)) size_parser.emplace(*video->parameters);
    // Over RTP, FFmpeg marks none of VP9's key frames.
    if (container->is_session() && video->parameters->codec_id == AV_CODEC_ID_VP9) {
      key_parser.emplace(*video->parameters);
    }
  }

  /// Null at the end. A failure waits until the packets before it have been taken.
  AvPacket read_wanted() {
    while (!has_ended) {
      AvPacket packet;
      try {
        packet = container->read();
      } catch (const Error&) {
        failure = std::current_exception();
      }
      has_ended = !packet;
      if (packet && packet->size > 0 && std::cmp_less(packet->stream_index, tracks.size()) &&
          tracks[packet->stream_index]) {
        if (is_picture(*packet)) prepare_picture(*packet);
        return packet;
      }
    }
    return nullptr;
  }

  bool is_picture(const AVPacket& packet) const { return tracks[packet.stream_index] == video; }

  void prepare_picture(AVPacket& packet) {
    if (key_parser && key_parser->parse(packet).key_frame == 1) packet.flags |= AV_PKT_FLAG_KEY;
    if (packet.duration <= 0) {
      packet.duration = av_rescale_q(1, av_inv_q(frame_rate), video->time_base);
    }
    if (std::exchange(has_met_picture, true) || packet.pts != AV_NOPTS_VALUE) return;
    const AVCodecParameters& codec = *video->parameters;
    if (container->is_session() || !has_nal_units(codec.codec_id)) return;
    order_timer.emplace(*video, container->is_pipe() ? codec.video_delay : kDeepestReordering);
  }

  AvPacket read_ordered() {
    while (true) {
      if (AvPacket ready = order_timer ? order_timer->pop() : nullptr) return ready;
      AvPacket packet = read_wanted();
      if (!order_timer) return packet;
      if (!packet) {
        order_timer->finish();
        return order_timer->pop();
      }
      const bool picture = is_picture(*packet);
      order_timer->push(std::move(packet), picture);
    }
  }

  /// Adds a packet to those ahead, unless there is none.
  bool read_ahead() {
    AvPacket packet = read_ordered();
    if (!packet) return false;
    std::shared_ptr<const Track> track =
        is_picture(*packet) ? track_of_picture(*packet) : tracks[packet->stream_index];
    timeline.place(*packet, *track);
    ahead.push_back({std::move(track), std::move(packet)});
    return true;
  }

  /// A new size gets a new Track, since a decoder that just goes on loses the pictures it holds.
  const std::shared_ptr<const Track>& track_of_picture(const AVPacket& packet) {
    const Track& current = resized_video ? *resized_video : *video;
    if (size_parser && (packet.flags & AV_PKT_FLAG_KEY) != 0) {
      const AVCodecParserContext& header = size_parser->parse(packet);
      if (header.width > 0 && (header.width != current.parameters->width ||
                               header.height != current.parameters->height)) {
        resized_video = with_size(*video, header.width, header.height);
      }
    }
    return resized_video ? resized_video : video;
  }

  /// Reads ahead to the next key frame; null if it does not come soon.
  const Packet* find_key() {
    for (size_t held = 0; held < kMostHeldBytes && read_ahead();
         held += bytes_held_by(ahead.back())) {
      if (is_key_picture(ahead.back())) return &ahead.back();
    }
    return nullptr;
  }

  /// The container's own start is right for an edit list, but not for a stream that was joined
  /// between key frames, nor where times are derived.
  void find_start() {
    const Packet* key = container->is_session() ? nullptr : find_key();
    const int64_t stated = container->video().start_time;
    if (key != nullptr && (!key->is_hidden() || stated == AV_NOPTS_VALUE)) {
      start_ns = shown_at(*key);
    } else if (stated != AV_NOPTS_VALUE) {
      start_ns = to_nanoseconds(stated, video->time_base);
    }
  }

  /// An index has decoding times, and some are wrong, so where it leads is checked.
  bool jump_before(int64_t time_ns) {
    if (order_timer || container->times_may_jump() || !container->is_seekable()) return false;
    for (int64_t back = 0;; back = std::max(2 * back, kFirstStepBackNs)) {
      is_at_start = false;
      if (!container->seek(std::max(time_ns - back, start_ns))) return false;
      forget_position();
      const Packet* key = find_key();
      if (key != nullptr && shown_at(*key) <= time_ns) return true;
      if (time_ns - back <= start_ns) return false;
    }
  }

  /// Drops what is ahead of the last key frame that is shown by `time_ns`.
  void skip_to(int64_t time_ns) {
    size_t held = 0;
    for (size_t next = 0; held < kMostHeldBytes && (next < ahead.size() || read_ahead()); ++next) {
      const Packet packet = ahead[next];
      held += bytes_held_by(packet);
      if (is_key_picture(packet) && shown_at(packet) <= time_ns) {
        const auto is_passed = [&](const Packet& earlier) {
          return earlier.is_video() || shown_at(earlier) < shown_at(packet);
        };
        const auto key = ahead.begin() + static_cast<ptrdiff_t>(next);
        const auto kept_end = std::remove_if(ahead.begin(), key, is_passed);
        next = kept_end - ahead.begin();
        ahead.erase(kept_end, key);
        held = 0;
      }
      if (packet.is_video() && decoded_at(packet) >= time_ns) break;
    }
  }

  const DemuxerOptions options;
  std::unique_ptr<InputContainer> container;
  std::vector<std::shared_ptr<const Track>> tracks;  // By stream index; null for the unwanted.
  std::shared_ptr<const Track> video;
  AVRational frame_rate = kAssumedFrameRate;
  int64_t start_ns = 0;

  Timeline timeline{false};
  std::optional<OrderTimer> order_timer;
  std::optional<PictureParser> size_parser;
  std::optional<PictureParser> key_parser;
  std::shared_ptr<const Track> resized_video;
  std::deque<Packet> ahead;
  bool is_at_start = true;
  bool has_met_picture = false;
  bool has_ended = false;
  std::exception_ptr failure;
};

Demuxer::Demuxer(DemuxerOptions options) : state_(std::make_unique<State>(std::move(options))) {
  state_->open();
  state_->describe_tracks();
  state_->find_start();
}

Demuxer::~Demuxer() = default;

const std::shared_ptr<const Track>& Demuxer::video() const { return state_->video; }

int64_t Demuxer::start_ns() const { return state_->start_ns; }

std::optional<int64_t> Demuxer::duration_ns() const { return state_->container->duration_ns(); }

std::optional<Packet> Demuxer::read() {
  State& state = *state_;
  state.is_at_start = false;
  if (state.ahead.empty() && !state.read_ahead()) {
    if (state.failure) std::rethrow_exception(std::exchange(state.failure, nullptr));
    return std::nullopt;
  }
  Packet packet = std::move(state.ahead.front());
  state.ahead.pop_front();
  return packet;
}

void Demuxer::seek(int64_t time_ns) {
  State& state = *state_;
  time_ns = std::max(time_ns, state.start_ns);
  if (!state.jump_before(time_ns) && !state.is_at_start) {
    if (state.container->is_pipe()) {
      throw Error("E655", "cannot seek in a pipe once it is being read", "Read from a file.");
    }
    state.open();
  }
  state.is_at_start = false;
  state.skip_to(time_ns);
}

}  // namespace framelane::video
