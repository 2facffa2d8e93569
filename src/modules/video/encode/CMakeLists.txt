target_sources(framelane-video-parts PRIVATE
  encode_settings.cpp encode_step.cpp encoder.cpp encoder_choice.cpp encoder_options.cpp
  fit_step.cpp picture_clock.cpp stream_encoder.cpp)
target_sources(framelane-video PRIVATE video_encode.cpp)
