add_library(framelane-tracker STATIC
  cpu_step.cpp device_step.cpp frame_clock.cpp presets.cpp properties.cpp streams.cpp)
target_link_libraries(framelane-tracker PUBLIC framelane-core fmt::fmt)
# A GPU must get the same bits, so nothing is fused. The rest lets keypoints share a vector.
target_compile_options(framelane-tracker PUBLIC -ffp-contract=off)
set_source_files_properties(cpu_step.cpp PROPERTIES
  COMPILE_OPTIONS "-fno-math-errno;-fno-trapping-math;$<$<CONFIG:Release>:-O3>")

target_sources(framelane-track PRIVATE track.cpp)
target_link_libraries(framelane-track PRIVATE framelane-tracker)

if(FRAMELANE_HAVE_CUDA)
  add_library(framelane-tracker-program STATIC program.cpp)
  target_link_libraries(framelane-tracker-program PRIVATE framelane-core fmt::fmt)
  file(GLOB kernel_headers kernel/*.h)
  framelane_embed_sources(framelane-tracker-program ${kernel_headers}
    ${PROJECT_SOURCE_DIR}/src/core/kernel/boxes.h
    ${PROJECT_SOURCE_DIR}/src/core/kernel/float_bits.h
    ${PROJECT_SOURCE_DIR}/include/framelane/kernel/detection.h
    ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h)
  framelane_add_cuda_half(track SOURCES cuda_track.cpp
                          LIBRARIES framelane-tracker framelane-tracker-program)
endif()
