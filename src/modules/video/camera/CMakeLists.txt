target_sources(framelane-video-parts PRIVATE camera_packets.cpp)
target_sources(framelane-video PRIVATE
  camera_mode.cpp camera_output.cpp camera_receiver.cpp capture_queue.cpp picture_fitter.cpp
  v4l2_device.cpp v4l2_format.cpp virtual_camera_sink.cpp webcam_source.cpp)
