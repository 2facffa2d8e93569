pkg_check_modules(FFMPEG QUIET IMPORTED_TARGET libavformat>=59 libavcodec>=59.24 libavutil libswscale)
if(NOT FFMPEG_FOUND)
  framelane_skip_family(video
    MODULES VideoReader VideoDecode VideoEncode VideoWriter RTSPClientSrc RTSPPusher WebCamSource
            VirtualCameraSink H264Decoder H264EncoderV4L2 H264EncoderNVCodec Mp4ReaderSource
            Mp4WriterSink MultimediaQueueXform ArchiveSpaceManager ThumbnailListGenerator
            MotionVectorExtractor SnapshotWriter Throttle
    ADVICE "install libavcodec-dev, libavformat-dev and libswscale-dev, and build again")
  return()
endif()

# Each folder adds its parts to this library, which the CUDA half and the tests link too, and its
# modules to the family.
add_library(framelane-video-parts SHARED
  av/bitstream_filter.cpp av/concealment_watch.cpp av/library.cpp av/nal_units.cpp av/packet.cpp
  av/picture.cpp)
set_target_properties(framelane-video-parts PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${FRAMELANE_FAMILY_DIR})
target_link_libraries(framelane-video-parts PUBLIC framelane-core fmt::fmt PkgConfig::FFMPEG)
framelane_add_family(video LIBRARIES framelane-video-parts framelane-io-parts)

foreach(folder read motion decode encode write live camera record cuda)
  add_subdirectory(${folder})
endforeach()
