target_sources(framelane-video-parts PRIVATE
  link.cpp live_buffer.cpp live_source.cpp live_thread.cpp network_address.cpp network_source.cpp
  wall_clock.cpp)
target_sources(framelane-video PRIVATE rtsp_client.cpp rtsp_pusher.cpp rtsp_sender.cpp)
