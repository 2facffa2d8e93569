#include "modules/video/read/track_description.h"

#include <cstdlib>

#include "modules/video/av/bitstream_filter.h"

namespace framelane::video {
namespace {

/// Null if the stream has none.
const int32_t* display_matrix_of(const AVStream& stream) {
#if LIBAVCODEC_VERSION_INT >= AV_VERSION_INT(60, 31, 100)
  const std::span entries(stream.codecpar->coded_side_data, stream.codecpar->nb_coded_side_data);
#else
  const std::span entries(stream.side_data, stream.nb_side_data);
#endif
  for (const AVPacketSideData& entry : entries) {
    if (entry.type == AV_PKT_DATA_DISPLAYMATRIX && entry.size >= 9 * sizeof(int32_t)) {
      return reinterpret_cast<const int32_t*>(entry.data);
    }
  }
  return nullptr;
}

}  // namespace

int orientation_of(std::span<const int32_t, 9> matrix) {
  // A stored point (x, y) is shown at (a x + c y, b x + d y).
  const int64_t a = matrix[0];
  const int64_t b = matrix[1];
  const int64_t c = matrix[3];
  const int64_t d = matrix[4];
  if (std::abs(b) + std::abs(c) > std::abs(a) + std::abs(d)) {
    if (b > 0) return c > 0 ? 5 : 6;
    return c > 0 ? 8 : 7;
  }
  if (a < 0) return d < 0 ? 3 : 2;
  return d < 0 ? 4 : 1;
}

std::shared_ptr<Track> describe_track(AVFormatContext& container, AVStream& stream) {
  auto track = std::make_shared<Track>();
  track->parameters = copy_of(*stream.codecpar);
  track->time_base = stream.time_base;
  // Other tags, such as the duration and the encoder, would be wrong in a new file.
  for (const char* key : {"language", "title"}) {
    const AVDictionaryEntry* tag = av_dict_get(stream.metadata, key, nullptr, 0);
    if (tag != nullptr) track->metadata[key] = tag->value;
  }
  if (stream.codecpar->codec_type != AVMEDIA_TYPE_VIDEO) return track;

  const AVRational rate = av_guess_frame_rate(&container, &stream, nullptr);
  if (rate.num > 0 && rate.den > 0) track->frame_rate = rate;
  track->parameters->sample_aspect_ratio =
      av_guess_sample_aspect_ratio(&container, &stream, nullptr);
  if (const int32_t* matrix = display_matrix_of(stream)) {
    track->orientation = orientation_of(std::span<const int32_t, 9>(matrix, 9));
  }
  return track;
}

std::shared_ptr<Track> with_size(const Track& video, int width, int height) {
  AvParameters parameters = copy_of(*video.parameters);
  parameters->width = width;
  parameters->height = height;
  parameters->sample_aspect_ratio = {0, 1};
  parameters->extradata_size = 0;
  av_freep(static_cast<void*>(&parameters->extradata));
  return with_parameters(video, std::move(parameters));
}

std::shared_ptr<Track> with_parameters(const Track& video, AvParameters parameters) {
  return std::make_shared<Track>(Track{std::move(parameters), video.time_base, video.frame_rate,
                                       video.metadata, video.orientation, video.autorotate,
                                       video.live, video.backwards, video.every,
                                       video.streams_at_once, video.side_tracks, video.replay});
}

}  // namespace framelane::video
