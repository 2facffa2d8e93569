#include <algorithm>
#include <utility>

#include "modules/video/av/packet_times.h"
#include "modules/video/record/player.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

class ForwardPlayer final : public Player {
 public:
  ForwardPlayer(Catalog& catalog, PlayerOptions options)
      : catalog_(catalog),
        options_(std::move(options)),
        cutter_({.budget = options_.budget, .at_keys = options_.lossless}) {}

  Item next() override {
    if (std::optional<Packet> packet = cutter_.pop()) return *std::move(packet);
    if (has_ended_) return Rest::Ended;
    if (std::exchange(must_jump_, false)) return jump();
    if (!file_ || !cutter_.wants_more()) return turn_to_next_file();
    std::optional<Packet> packet = file_->read();
    if (!packet) return turn_to_next_file();
    // What is shown before the first key frame needs the file before.
    if (packet->is_video() && shown_at(*packet) + 1 < run_start_ns_) hide(*packet);
    cutter_.push(*std::move(packet));
    return Rest::Busy;
  }

 private:
  Jump jump() {
    run_start_ns_ = file_->start_ns();
    TimeRange range = options_.range;
    if (range.from_ns > run_start_ns_) {
      file_->seek(*range.from_ns);
    } else {
      range.from_ns.reset();  // Keeps the sound that leads in.
    }
    cutter_.begin(range);
    return {range.from_ns.value_or(run_start_ns_)};
  }

  std::optional<Recording> next_recording() const {
    if (last_tried_) return catalog_.after(*last_tried_);
    return options_.first ? options_.first : catalog_.at(options_.range.from_ns.value_or(0));
  }

  Rest turn_to_next_file() {
    const bool is_spent = options_.budget && !cutter_.wants_more() && *options_.budget == 0;
    if (is_spent) return end();
    const bool is_complete = cutter_.has_all_pictures();
    if (options_.follows && !is_complete) {
      // In this order, since a recorder finishes one file before it names the next.
      if (!next_recording()) catalog_.refresh(last_tried_ ? last_tried_->start_ns : 0);
      if (file_ && file_->resume()) return Rest::Busy;
    }
    const std::optional<Recording> recording = next_recording();
    if (!recording) return options_.follows && !is_complete ? Rest::Waiting : end();
    // A file may hold a few pictures from before its start.
    const int64_t reach_ns = recording->start_ns - (is_complete || !file_ ? 0 : kSecondNs);
    if (options_.range.to_ns && reach_ns >= *options_.range.to_ns) return end();

    last_tried_ = recording;
    std::unique_ptr<RecordingFile> file = RecordingFile::open(*recording, options_.file);
    must_jump_ = file && !(file_ && !is_complete && file->continue_from(*file_));
    if (file_ && (must_jump_ || !file)) cutter_.end();
    file_ = std::move(file);
    return Rest::Busy;
  }

  Rest end() {
    if (file_) cutter_.end();
    has_ended_ = true;
    return Rest::Busy;
  }

  Catalog& catalog_;
  const PlayerOptions options_;
  PacketCutter cutter_;
  std::optional<Recording> last_tried_;
  std::unique_ptr<RecordingFile> file_;
  int64_t run_start_ns_ = 0;
  bool must_jump_ = false;
  bool has_ended_ = false;
};

}  // namespace

std::unique_ptr<Player> make_forward_player(Catalog& catalog, PlayerOptions options) {
  return std::make_unique<ForwardPlayer>(catalog, std::move(options));
}

}  // namespace framelane::video
