#include "modules/video/av/bitstream_filter.h"

#include <fmt/core.h>

#include <algorithm>

#include "framelane/diagnostic.h"

namespace framelane::video {

Bytes new_headers_in(const AVPacket& packet) {
  size_t size = 0;
  const uint8_t* headers = av_packet_get_side_data(&packet, AV_PKT_DATA_NEW_EXTRADATA, &size);
  return {headers, size};
}

AvParameters copy_of(const AVCodecParameters& parameters) {
  AvParameters copy = new_parameters();
  if (avcodec_parameters_copy(copy.get(), &parameters) < 0) throw std::bad_alloc();
  return copy;
}

AvPacket with_bytes(const AVPacket& packet, Bytes bytes) {
  AvPacket made = new_packet();
  if (av_new_packet(made.get(), static_cast<int>(bytes.size())) < 0 ||
      av_packet_copy_props(made.get(), &packet) < 0) {
    throw std::bad_alloc();
  }
  std::ranges::copy(bytes, made->data);
  return made;
}

void set_headers(AVCodecParameters& parameters, Bytes headers) {
  auto* copy =
      static_cast<uint8_t*>(allocated(av_mallocz(headers.size() + AV_INPUT_BUFFER_PADDING_SIZE)));
  std::ranges::copy(headers, copy);
  av_free(parameters.extradata);
  parameters.extradata = copy;
  parameters.extradata_size = static_cast<int>(headers.size());
}

BitstreamFilter::BitstreamFilter(const char* name, const AVCodecParameters& input) {
  forget_complaint();
  const AVBitStreamFilter* filter = av_bsf_get_by_name(name);
  AVBSFContext* context = nullptr;
  int status = filter != nullptr ? av_bsf_alloc(filter, &context) : AVERROR_BSF_NOT_FOUND;
  context_.reset(context);
  if (status >= 0) status = avcodec_parameters_copy(context->par_in, &input);
  if (status >= 0) status = av_bsf_init(context);
  if (status < 0) {
    throw Error("E661",
                fmt::format("the headers of the {} track cannot be read: {}",
                            avcodec_get_name(input.codec_id), explain(status)),
                "Check that the source is whole.");
  }
}

AvPacket BitstreamFilter::filter(const AVPacket& packet) {
  AvPacket result = copy_of(packet);
  const bool is_done = av_bsf_send_packet(context_.get(), result.get()) >= 0 &&
                       av_bsf_receive_packet(context_.get(), result.get()) >= 0;
  return is_done ? std::move(result) : nullptr;
}

}  // namespace framelane::video
