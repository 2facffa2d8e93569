#pragma once

#include "modules/video/av/library.h"

namespace framelane::video {

/// Reads the headers in a track's packets, without decoding them.
class PictureParser {
 public:
  /// For a codec that FFmpeg has a parser for, such as H.264 and HEVC.
  explicit PictureParser(const AVCodecParameters& codec)
      : codec_(allocated(avcodec_alloc_context3(nullptr))),
        parser_(allocated(av_parser_init(codec.codec_id)), av_parser_close) {
    if (avcodec_parameters_to_context(codec_.get(), &codec) < 0) throw std::bad_alloc();
    parser_->flags |= PARSER_FLAG_COMPLETE_FRAMES;
  }

  /// What is known once `packet` has been read.
  const AVCodecParserContext& parse(const AVPacket& packet) {
    uint8_t* picture = nullptr;
    int size = 0;
    av_parser_parse2(parser_.get(), codec_.get(), &picture, &size, packet.data, packet.size,
                     AV_NOPTS_VALUE, AV_NOPTS_VALUE, -1);
    return *parser_;
  }

 private:
  AvCodecContext codec_;
  std::unique_ptr<AVCodecParserContext, void (*)(AVCodecParserContext*)> parser_;
};

}  // namespace framelane::video
