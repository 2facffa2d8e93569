#include "modules/video/write/segmenter.h"

#include <utility>

namespace framelane::video {

Segmenter::Segmenter(SegmenterOptions options)
    : options_(std::move(options)), interleaver_(options_.sound), cuts_(options_.segment_ns) {}

void Segmenter::write(const Packet& packet) {
  if (opened_ == 0 && packet.is_video()) {
    if (!packet.is_key()) return;
    open_next(packet);
  }
  interleaver_.push(packet);
  pass_on(false);
}

bool Segmenter::close() {
  pass_on(true);
  close_file();
  return opened_ > 0 && all_had_video_;
}

void Segmenter::pass_on(bool at_end) {
  while (const std::optional<Interleaver::Entry> entry = interleaver_.pop(at_end)) {
    const Packet& packet = entry->packet;
    if (packet.is_video() && starts_next_file(packet)) open_next(packet);
    if (file_) file_->write(packet);
  }
}

bool Segmenter::starts_next_file(const Packet& video) {
  const std::optional<Diagnostic> removal =
      file_ && video.is_key() ? file_->removal() : std::nullopt;
  if (options_.segment_ns == 0) {
    if (removal) throw Error(*removal);
    return false;
  }
  const bool is_first_shown = !video.is_hidden() && !std::exchange(has_shown_picture_, true);
  if (is_first_shown) cuts_.advance_to(shown_at(video));
  if (!video.is_key()) return false;
  const bool is_due = !video.is_hidden() && cuts_.advance_to(shown_at(video));
  return is_due || removal || (file_ && !file_->can_continue_with(video));
}

void Segmenter::open_next(const Packet& key) {
  close_file();
  file_ = options_.open(key, opened_++);
}

void Segmenter::close_file() {
  if (file_) all_had_video_ &= std::exchange(file_, nullptr)->close();
}

}  // namespace framelane::video
