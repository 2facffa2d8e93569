#include "modules/audio/resampler.h"

extern "C" {
#include <libavutil/opt.h>
}

#include <fmt/core.h>

#include <bit>
#include <climits>

namespace framelane::audio {
namespace {

/// Zero unless each channel has a speaker that libswresample knows how to mix.
uint64_t mixable_speakers(const SoundShape& shape) {
  if (shape.channels <= 2) return shape.channels == 1 ? AV_CH_LAYOUT_MONO : AV_CH_LAYOUT_STEREO;
  const bool is_mixable =
      std::popcount(shape.speakers) == shape.channels && shape.speakers < AV_CH_TOP_CENTER;
  return is_mixable ? shape.speakers : 0;
}

/// Channels with no speakers, as a microphone array's, are dealt out in turn and averaged.
std::vector<double> even_mix(int inputs, int outputs) {
  std::vector<double> gains(static_cast<size_t>(inputs) * outputs);
  for (int output = 0; output < outputs; ++output) {
    const int count = std::max(1, (inputs - output + outputs - 1) / outputs);
    for (int input = output % inputs; input < inputs; input += outputs) {
      gains[output * inputs + input] = 1.0 / count;
    }
  }
  return gains;
}

}  // namespace

AVSampleFormat sample_format(ElementType element) {
  switch (element) {
    case ElementType::U8:
      return AV_SAMPLE_FMT_U8;
    case ElementType::I16:
      return AV_SAMPLE_FMT_S16;
    case ElementType::I32:
      return AV_SAMPLE_FMT_S32;
    case ElementType::F32:
      return AV_SAMPLE_FMT_FLT;
    case ElementType::F64:
      return AV_SAMPLE_FMT_DBL;
    default:
      throw Error("E964", "the samples' type is none of U8, I16, I32, F32 and F64",
                  "Send them as one of these.");
  }
}

AVChannelLayout channel_layout(const SoundShape& shape) {
  AVChannelLayout layout{.order = AV_CHANNEL_ORDER_UNSPEC, .nb_channels = shape.channels};
  if (std::popcount(shape.speakers) == shape.channels) {
    av_channel_layout_from_mask(&layout, shape.speakers);
  }
  return layout;
}

Resampler::Resampler(const SoundShape& from, const SoundShape& to, AVSampleFormat stored)
    : from_(from), to_(to) {
  const bool mixes = from.channels != to.channels;
  const bool by_speakers = mixes && mixable_speakers(from) != 0 && to.channels <= 2;
  to_.speakers = mixes ? 0 : from.speakers;
  AVChannelLayout input = channel_layout(
      {.channels = from.channels, .speakers = by_speakers ? mixable_speakers(from) : 0});
  AVChannelLayout output =
      channel_layout({.channels = to.channels, .speakers = by_speakers ? mixable_speakers(to) : 0});

  video::forget_complaint();
  SwrContext* context = nullptr;
  check(swr_alloc_set_opts2(&context, &output, sample_format(to.element), to.sample_rate, &input,
                            stored != AV_SAMPLE_FMT_NONE ? stored : sample_format(from.element),
                            from.sample_rate, 0, nullptr));
  context_.reset(context);
  // A mix of floats would otherwise be louder than one of integers, and could pass full scale.
  check(av_opt_set_double(context, "rematrix_maxval", 1, 0));
  if (mixes && (!by_speakers || from.channels == 1)) {
    check(swr_set_matrix(context, even_mix(from.channels, to.channels).data(), from.channels));
  }
  check(swr_init(context));
}

Payload Resampler::convert(const uint8_t* const* planes, size_t samples, StepContext& context) {
  if (samples > INT_MAX) check(AVERROR(ERANGE));
  const int room = swr_get_out_samples(context_.get(), static_cast<int>(samples));
  check(room);
  AudioFormat format{to_.element, to_.sample_rate, to_.channels, static_cast<size_t>(room) + 1};
  Payload payload = context.allocate(format, MemoryType::Host);
  const int made = swr_convert(context_.get(), &payload.planes[0].data, room + 1,
                               const_cast<const uint8_t**>(planes), static_cast<int>(samples));
  check(made);
  format.samples = made;
  return Payload::wrap(format, std::move(payload.buffer));
}

void Resampler::check(int status) const {
  if (status >= 0) return;
  throw Error("E965",
              fmt::format("cannot turn {} into {}: {}", to_string(from_), to_string(to_),
                          video::explain(status)),
              "Choose another rate or number of channels.");
}

}  // namespace framelane::audio
