target_sources(framelane-video-parts PRIVATE
  byte_source.cpp clip.cpp clock_time.cpp demuxer.cpp dependence.cpp input_container.cpp
  order_timer.cpp packet_cutter.cpp picture_selector.cpp timeline.cpp track_description.cpp)
target_sources(framelane-video PRIVATE clip_source.cpp video_inputs.cpp video_reader.cpp)
