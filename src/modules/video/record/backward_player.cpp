// Takes the groups of pictures last first. A group is sent once for every kMostReversedPictures of
// it, from its key frame on, with the other pictures hidden.

#include <algorithm>
#include <utility>

#include "modules/video/av/packet_times.h"
#include "modules/video/record/player.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

constexpr size_t kMostGroupBytes = size_t{1} << 30;

class BackwardPlayer final : public Player {
 public:
  BackwardPlayer(const Catalog& catalog, PlayerOptions options)
      : catalog_(catalog),
        options_(std::move(options)),
        from_ns_(options_.range.from_ns ? *options_.range.from_ns - kNameRoundingNs : INT64_MIN),
        to_ns_(options_.range.to_ns ? *options_.range.to_ns - kNameRoundingNs : INT64_MAX),
        next_recording_(options_.first ? options_.first : catalog.at(to_ns_)) {}

  Item next() override {
    if (std::optional<Packet> packet = cutter_.pop()) return *std::move(packet);
    if (options_.budget && *options_.budget == 0) return Rest::Ended;
    if (!unsent_.empty()) return start_run();
    if (file_) {
      read_earlier_group();
    } else if (next_recording_) {
      open_next_recording();
    } else {
      return Rest::Ended;
    }
    return Rest::Busy;
  }

 private:
  void open_next_recording() {
    const Recording recording = *next_recording_;
    next_recording_ = recording.start_ns > from_ns_ ? catalog_.before(recording) : std::nullopt;
    file_ = RecordingFile::open(recording, options_.file);
    until_ns_ = to_ns_;
  }

  void read_earlier_group() {
    read_group();
    const int64_t key_ns = group_.empty() ? until_ns_ : shown_at(group_.front());
    for (size_t place = 0; place < group_.size(); ++place) {
      const int64_t time_ns = shown_at(group_[place]);
      const bool is_wanted = time_ns >= std::max(key_ns, from_ns_) && time_ns < until_ns_;
      if (is_wanted && !group_[place].is_hidden()) unsent_.push_back(place);
    }
    std::ranges::stable_sort(unsent_, {}, [&](size_t place) { return shown_at(group_[place]); });
    if (key_ns >= until_ns_ || key_ns <= from_ns_) file_.reset();
    until_ns_ = key_ns;
  }

  /// All that the pictures from the last key frame before until_ns_ need.
  void read_group() {
    group_.clear();
    // The file's own times are rounded apart from ours, by a nanosecond at most.
    file_->seek(until_ns_ - 2);
    size_t bytes = 0;
    while (std::optional<Packet> packet = file_->read()) {
      if (group_.empty() && !packet->is_key()) continue;
      if (!group_.empty() && decoded_at(*packet) >= until_ns_) return;
      bytes += bytes_held_by(*packet);
      if (bytes > kMostGroupBytes) return refuse_group();
      group_.push_back(*std::move(packet));
    }
    if (!group_.empty()) add_leading_pictures_of_next_file();
  }

  /// In an open group, the pictures just before a key frame are stored after it.
  void add_leading_pictures_of_next_file() {
    const std::optional<Recording> recording = catalog_.after(file_->recording());
    if (!recording || recording->start_ns - kSecondNs >= until_ns_) return;
    RecordingOptions quiet = options_.file;
    quiet.on_trouble = nullptr;
    const std::unique_ptr<RecordingFile> later = RecordingFile::open(*recording, quiet);
    if (!later || !later->continue_from(*file_)) return;
    std::optional<Packet> packet = later->read();
    if (!packet) return;
    until_ns_ = std::min(until_ns_, shown_at(*packet));
    for (size_t count = 0; packet && count <= kDeepestReordering; packet = later->read(), ++count) {
      if (decoded_at(*packet) >= until_ns_) return;
      group_.push_back(*std::move(packet));
    }
  }

  void refuse_group() {
    group_.clear();
    if (!options_.file.on_trouble) return;
    options_.file.on_trouble(
        file_->recording(),
        {.code = "E693",
         .message = "over 1 GiB lies between two key frames, which is too much to play backwards",
         .fix = "Encode the video anew, with more key frames."});
  }

  Jump start_run() {
    size_t count = std::min(unsent_.size(), kMostReversedPictures);
    if (options_.budget) {
      count = std::min<uint64_t>(count, *options_.budget);
      *options_.budget -= count;
    }
    const Jump jump{shown_at(group_[unsent_.back()])};
    std::vector<size_t> shown(unsent_.end() - static_cast<ptrdiff_t>(count), unsent_.end());
    unsent_.resize(unsent_.size() - count);
    std::ranges::sort(shown);

    cutter_.begin({});
    for (size_t place = 0; place <= shown.back(); ++place) {
      Packet packet = group_[place];
      if (!std::ranges::binary_search(shown, place)) hide(packet);
      cutter_.push(std::move(packet));
    }
    cutter_.end();
    return jump;
  }

  const Catalog& catalog_;
  const PlayerOptions options_;
  const int64_t from_ns_;
  const int64_t to_ns_;
  std::optional<Recording> next_recording_;
  std::unique_ptr<RecordingFile> file_;
  int64_t until_ns_ = 0;                  // The file's pictures from this time on have been taken.
  std::vector<Packet> group_;             // In decoding order.
  std::vector<size_t> unsent_;            // Places in group_, in display order.
  PacketCutter cutter_{CutterOptions{}};  // Drops the hidden pictures that no shown one needs.
};

}  // namespace

std::unique_ptr<Player> make_backward_player(const Catalog& catalog, PlayerOptions options) {
  return std::make_unique<BackwardPlayer>(catalog, std::move(options));
}

}  // namespace framelane::video
