#pragma once

extern "C" {
#include <libavformat/avformat.h>
}

#include <span>

#include "modules/video/av/packet.h"

namespace framelane::video {

/// EXIF's number for the quarter turn and mirror that are nearest to a display matrix.
int orientation_of(std::span<const int32_t, 9> matrix);

/// What the container says of one of its streams.
std::shared_ptr<Track> describe_track(AVFormatContext& container, AVStream& stream);

/// `video` in another form.
std::shared_ptr<Track> with_parameters(const Track& video, AvParameters parameters);
/// `video` after a change of size, with its parameter sets left to the packets.
std::shared_ptr<Track> with_size(const Track& video, int width, int height);

}  // namespace framelane::video
