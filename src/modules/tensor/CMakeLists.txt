# What every user of tensors links: this family, its CUDA half, other families and the tests.
add_library(framelane-tensor-parts SHARED parts/frames.cpp parts/kernel_source.cpp parts/specs.cpp)
set_target_properties(framelane-tensor-parts PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${FRAMELANE_FAMILY_DIR})
target_link_libraries(framelane-tensor-parts PUBLIC framelane-core fmt::fmt)
framelane_embed_sources(framelane-tensor-parts
  ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h
  ${PROJECT_SOURCE_DIR}/src/core/kernel/float_bits.h
  ${PROJECT_SOURCE_DIR}/src/fuse/kernel/samples.h kernel/elements.h kernel/tensor_view.h)

# Each folder adds its modules to these.
framelane_add_family(tensor SOURCES family.cpp LIBRARIES framelane-tensor-parts)
if(FRAMELANE_HAVE_CUDA)
  framelane_add_cuda_half(tensor SOURCES family.cpp LIBRARIES framelane-tensor-parts)
endif()

add_subdirectory(stages)
add_subdirectory(onnx)
add_subdirectory(cudnn)
add_subdirectory(preprocess)
add_subdirectory(read)
add_subdirectory(batch)
add_subdirectory(infer)
