# `framelane doctor` links this too.
add_library(framelane-ort-library STATIC ort/library.cpp)
target_link_libraries(framelane-ort-library PUBLIC framelane-core PRIVATE fmt::fmt ${CMAKE_DL_LIBS})
# The link leads nowhere until scripts/setup has fetched the library, which only running needs.
file(MAKE_DIRECTORY ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/.deps/onnxruntime/libonnxruntime.so.1
     ${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/libonnxruntime.so.1 SYMBOLIC)

if(NOT TARGET framelane-onnx)
  framelane_skip_family(infer MODULES Infer ADVICE "install libprotozero-dev, and build again")
  return()
endif()

add_library(framelane-infer-parts STATIC binding.cpp network.cpp ort/ort_engine.cpp ort/session.cpp)
target_link_libraries(framelane-infer-parts
  PUBLIC framelane-onnx framelane-ort-library framelane-tensor-parts)

framelane_add_family(infer SOURCES engine_choice.cpp host_steps.cpp infer.cpp
  LIBRARIES framelane-infer-parts framelane-cudnn-plan)
set(have_cudnn FRAMELANE_HAVE_CUDNN=$<TARGET_EXISTS:framelane-cudnn-engine>)
target_compile_definitions(framelane-infer PRIVATE ${have_cudnn})

if(FRAMELANE_HAVE_CUDA)
  framelane_add_cuda_half(infer SOURCES cuda_step.cpp
    LIBRARIES framelane-infer-parts $<TARGET_NAME_IF_EXISTS:framelane-cudnn-engine>)
  target_compile_definitions(framelane-infer-cuda PRIVATE ${have_cudnn})
endif()
