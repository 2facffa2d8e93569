find_package(hwy QUIET)
if(NOT hwy_FOUND OR NOT TARGET framelane-image-color)
  framelane_skip_family(preprocess MODULES Preprocess ADVICE "install libhwy-dev, and build again")
  return()
endif()
file(REMOVE ${FRAMELANE_FAMILY_DIR}/preprocess.family.json)

add_library(framelane-tensor-preprocess STATIC
  cpu_preprocess.cpp float_planes.cpp fused_program.cpp preparation.cpp)
target_link_libraries(framelane-tensor-preprocess
  PUBLIC framelane-tensor-stages framelane-fuse PRIVATE framelane-image-color hwy::hwy)
framelane_use_highway(float_planes.cpp)
framelane_embed_sources(framelane-tensor-preprocess
  ../kernel/elements.h ../kernel/tensor_pass.h ../kernel/tensor_store.h ../kernel/tensor_view.h
  ../../image/ops/fragments/window_fragment.h)
set_source_files_properties(cpu_preprocess.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")

target_sources(framelane-tensor PRIVATE preprocess_module.cpp)
target_link_libraries(framelane-tensor PRIVATE framelane-tensor-preprocess)
if(FRAMELANE_HAVE_CUDA)
  target_sources(framelane-tensor-cuda PRIVATE cuda_preprocess.cpp)
  target_link_libraries(framelane-tensor-cuda PRIVATE framelane-tensor-preprocess)
endif()
