find_package(hwy REQUIRED)

set(row_kernels cpu/color_rows.cpp cpu/filter_rows.cpp)
add_library(framelane-image-ops OBJECT
  adjust.cpp affine.cpp blur.cpp convert.cpp crop.cpp flip.cpp resize.cpp rotate.cpp
  color.cpp operation.cpp reorient.cpp warp.cpp
  cpu/filters.cpp cpu/recolor.cpp cpu/remap.cpp cpu/row_io.cpp ${row_kernels})
target_link_libraries(framelane-image-ops PUBLIC framelane-core fmt::fmt hwy::hwy)
framelane_embed_sources(framelane-image-ops
  fragments/blur_fragment.h fragments/color_fragment.h fragments/orient_fragment.h
  fragments/resize_fragment.h fragments/warp_fragment.h fragments/window_fragment.h)

# The kernels keep vectors in arrays, which rules out sizeless ones, and need at least four lanes,
# so the portable fall-back is EMU128. Highway distrusts it under GCC 12's auto-vectoriser (GCC bug
# 106322), which is therefore off. -O3 unrolls the short loops over channels and taps.
set_source_files_properties(${row_kernels} PROPERTIES
  COMPILE_DEFINITIONS
    "HWY_BROKEN_EMU128=0;HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
  COMPILE_OPTIONS "-fno-tree-vectorize;-fno-math-errno;$<$<CONFIG:Release>:-O3>")
set_source_files_properties(cpu/remap.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
