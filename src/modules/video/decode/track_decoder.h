#pragma once

#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "modules/video/decode/hardware_session.h"

namespace framelane::video {

struct ShownPicture {
  AvFrame picture;
  int64_t timestamp_ns = 0;
  int64_t duration_ns = 0;
};

/// The shown pictures of one track, from the hardware if that takes it and else from software.
class TrackDecoder {
 public:
  using Receiver = std::function<void(ShownPicture)>;

  /// `hardware` may be null. Throws Error if no decoder opens.
  TrackDecoder(std::shared_ptr<const Track> track, DecoderOptions options,
               std::unique_ptr<HardwareSession> hardware);
  ~TrackDecoder();
  TrackDecoder(const TrackDecoder&) = delete;
  TrackDecoder& operator=(const TrackDecoder&) = delete;

  /// These two return what Decoder's do.
  int decode(const Packet& packet, const Receiver& receive);
  int drain(const Receiver& receive);

  /// Null when it decodes in software.
  HardwareSession* hardware() const { return hardware_.get(); }

 private:
  struct Awaited {
    int64_t duration = 0;
    bool hidden = false;
  };

  Decoder::Receiver shown_only(const Receiver& receive);
  bool must_restart_in_software() const;
  int restart_in_software(const Receiver& receive);

  std::shared_ptr<const Track> track_;
  DecoderOptions options_;
  std::unique_ptr<HardwareSession> hardware_;
  std::optional<Decoder> decoder_;
  bool has_given_pictures_ = false;
  std::vector<Packet> first_packets_;   ///< For another try, until the hardware gives a picture.
  std::map<int64_t, Awaited> awaited_;  ///< By presentation time.
  int64_t next_timestamp_ns_ = 0;
};

}  // namespace framelane::video
