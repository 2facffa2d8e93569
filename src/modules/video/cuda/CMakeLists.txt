if(NOT FRAMELANE_HAVE_CUDA)
  return()
endif()

framelane_add_cuda_half(video SOURCES device_context.cpp nvdec.cpp nvenc.cpp
                        LIBRARIES framelane-video-parts)
