if(NOT FRAMELANE_HAVE_CUDA)
  return()
endif()

# Apart from the rest, since it needs no GPU and is tested without one.
add_library(framelane-kernel-compiler STATIC kernel_compiler.cpp)
target_link_libraries(framelane-kernel-compiler
  PUBLIC framelane-core PRIVATE CUDA::nvrtc fmt::fmt ${CMAKE_DL_LIBS})

add_library(framelane-cuda SHARED
  capture_pause.cpp chain_step.cpp device.cpp foreign_streams.cpp fused_batch.cpp loaded_kernel.cpp
  replayer.cpp)
set_target_properties(framelane-cuda PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${FRAMELANE_FAMILY_DIR})
target_link_libraries(framelane-cuda
  PUBLIC framelane-core CUDA::cudart
  PRIVATE framelane-fuse framelane-kernel-compiler fmt::fmt)
