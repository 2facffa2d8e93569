if(NOT TARGET framelane-onnx)
  return()
endif()

# Needs no toolkit: the planner asks it, and the tests run its launches on the host.
add_library(framelane-cudnn-plan STATIC
  plan/builder.cpp plan/calls.cpp plan/elementwise.cpp plan/fuse.cpp plan/kernel_source.cpp
  plan/movement.cpp plan/products.cpp plan/program.cpp plan/view.cpp plan/windows.cpp)
target_link_libraries(framelane-cudnn-plan PUBLIC framelane-onnx framelane-core fmt::fmt)
framelane_embed_sources(framelane-cudnn-plan
  ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h kernel/heads.h kernel/lanes.h kernel/pass.h)

if(NOT FRAMELANE_HAVE_CUDA)
  return()
endif()
# Only their headers are needed here. The libraries are loaded when a network first needs them.
find_path(CUDNN_INCLUDE_DIR cudnn_cnn.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
find_path(CUBLAS_INCLUDE_DIR cublasLt.h HINTS ${CUDAToolkit_INCLUDE_DIRS})
if(NOT CUDNN_INCLUDE_DIR OR NOT CUBLAS_INCLUDE_DIR)
  message(STATUS "Not building the cuDNN engine: it needs the headers of cuDNN 9 and cuBLAS")
  return()
endif()

add_library(framelane-cudnn-engine STATIC
  cuda/convolution.cpp cuda/cudnn_engine.cpp cuda/operation.cpp cuda/pass.cpp cuda/product.cpp)
target_include_directories(framelane-cudnn-engine SYSTEM PRIVATE
  ${CUDNN_INCLUDE_DIR} ${CUBLAS_INCLUDE_DIR})
target_compile_definitions(framelane-cudnn-engine PRIVATE
  FRAMELANE_TOOLKIT_LIBRARIES="${CUDAToolkit_LIBRARY_DIR}")
target_link_libraries(framelane-cudnn-engine PUBLIC framelane-cudnn-plan framelane-cuda)
