# libavcodec itself needs this library, so it is there whenever the family is built.
pkg_check_modules(SWRESAMPLE REQUIRED IMPORTED_TARGET GLOBAL libswresample)
target_link_libraries(framelane-video-parts PRIVATE PkgConfig::SWRESAMPLE)

target_sources(framelane-video-parts PRIVATE
  container.cpp container_writer.cpp descriptor_io.cpp interleaver.cpp muxer.cpp sound_fitter.cpp
  sound_transcoder.cpp splicer.cpp time_mender.cpp video_fitter.cpp)
target_sources(framelane-video PRIVATE
  segmenter.cpp video_file.cpp video_target.cpp video_writer.cpp write_step.cpp)
