target_sources(framelane-video-parts PRIVATE
  decode_step.cpp decoder.cpp lent_surfaces.cpp monochrome.cpp picture_sender.cpp
  stream_decoder.cpp track_decoder.cpp)
target_sources(framelane-video PRIVATE video_decode.cpp)
