add_library(framelane-decode STATIC
  decoder.cpp families.cpp labels.cpp map_layouts.cpp properties.cpp reading.cpp row_layouts.cpp
  settings.cpp values.cpp)
target_link_libraries(framelane-decode PUBLIC framelane-tensor-parts)

add_library(framelane-decode-device STATIC EXCLUDE_FROM_ALL device_batch.cpp)
target_link_libraries(framelane-decode-device PUBLIC framelane-decode)
file(GLOB kernel_headers kernel/*.h)
framelane_embed_sources(framelane-decode-device
  ${PROJECT_SOURCE_DIR}/include/framelane/kernel/detection.h
  ${PROJECT_SOURCE_DIR}/src/core/kernel/boxes.h ${kernel_headers})

target_sources(framelane-vision PRIVATE box_decode.cpp)
target_link_libraries(framelane-vision PRIVATE framelane-decode)
# The GPU fuses no multiplication with an addition here, so that both suppress the same boxes.
set_source_files_properties(box_decode.cpp TARGET_DIRECTORY framelane-vision
  PROPERTIES COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno")
if(FRAMELANE_HAVE_CUDA)
  target_sources(framelane-vision-cuda PRIVATE cuda_box_decode.cpp)
  target_link_libraries(framelane-vision-cuda PRIVATE framelane-decode-device)
endif()
