find_package(hwy REQUIRED)

# The colour arithmetic, which other families use too.
add_library(framelane-image-color STATIC color.cpp color_transfer.cpp)
target_link_libraries(framelane-image-color PUBLIC framelane-core PRIVATE fmt::fmt)

set(row_kernels cpu/band_resample.cpp cpu/byte_resample.cpp cpu/color_rows.cpp cpu/filter_rows.cpp
  cpu/tone_rows.cpp cpu/yuv_rows.cpp)
add_library(framelane-image-ops OBJECT
  adjust.cpp affine.cpp blur.cpp convert.cpp crop.cpp flip.cpp resize.cpp rotate.cpp
  color_fragments.cpp operation.cpp reorient.cpp tone_map.cpp warp.cpp
  cpu/filters.cpp cpu/recolor.cpp cpu/remap.cpp cpu/row_io.cpp cpu/tone_curves.cpp
  ${row_kernels})
target_link_libraries(framelane-image-ops PUBLIC framelane-image-color fmt::fmt hwy::hwy)
framelane_embed_sources(framelane-image-ops
  fragments/blur_fragment.h fragments/color_fragment.h fragments/orient_fragment.h
  fragments/resize_fragment.h fragments/tone_fragment.h fragments/warp_fragment.h
  fragments/window_fragment.h)

framelane_use_highway(${row_kernels})
set_source_files_properties(cpu/remap.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
