add_library(framelane-render-d3d12 STATIC
  backends.cpp com.cpp d3d12_video_renderer.cpp device.cpp frame_feed.cpp host_feed.cpp
  pipeline.cpp readback.cpp target.cpp)
target_link_libraries(framelane-render-d3d12 PUBLIC framelane-render PRIVATE d3d12 dxgi d3dcompiler)
target_compile_definitions(framelane-render-d3d12 PUBLIC NOMINMAX UNICODE WIN32_LEAN_AND_MEAN)

# The driver is loaded at run time, so this needs only cuda.h, and a Linux toolkit's will do.
find_path(CUDA_DRIVER_INCLUDE_DIR cuda.h NO_DEFAULT_PATH PATH_SUFFIXES include
          PATHS ${CUDAToolkit_ROOT} ENV CUDAToolkit_ROOT ENV CUDA_PATH /usr/local/cuda)
if(FRAMELANE_CUDA AND CUDA_DRIVER_INCLUDE_DIR)
  target_sources(framelane-render-d3d12 PRIVATE cuda_feed.cpp)
  target_include_directories(framelane-render-d3d12 SYSTEM PRIVATE ${CUDA_DRIVER_INCLUDE_DIR})
  message(STATUS "Direct3D 12 with CUDA sharing: ON (untested)")
else()
  target_sources(framelane-render-d3d12 PRIVATE no_cuda_feed.cpp)
  message(STATUS "Direct3D 12 with CUDA sharing: OFF")
endif()
