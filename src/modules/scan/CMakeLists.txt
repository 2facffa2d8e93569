find_package(hwy QUIET)
if(NOT hwy_FOUND)
  framelane_skip_family(scan MODULES PageClean ScanClean
                        ADVICE "install libhwy-dev, and build again")
  return()
endif()

# The results must equal unpaper's to the bit, and its arithmetic fuses nothing.
add_compile_options(-ffp-contract=off -fno-math-errno)

# The stages, which run on any device.
add_library(framelane-scan-sheet STATIC
  sheet/black_filter.cpp sheet/blur_filter.cpp sheet/borders.cpp sheet/clean.cpp
  sheet/clean_stages.cpp sheet/deskew.cpp sheet/geometry.cpp sheet/gray_filter.cpp sheet/masks.cpp
  sheet/pairing.cpp sheet/properties.cpp sheet/ray_fill.cpp sheet/results.cpp sheet/settings.cpp
  sheet/sheet.cpp sheet/tally.cpp)
target_link_libraries(framelane-scan-sheet PUBLIC framelane-core PRIVATE fmt::fmt)

add_library(framelane-scan-cpu STATIC
  cpu/cpu_ops.cpp cpu/edges.cpp cpu/noise.cpp cpu/reorient.cpp cpu/rows.cpp cpu/tally.cpp
  cpu/warp.cpp)
target_link_libraries(framelane-scan-cpu PUBLIC framelane-scan-sheet PRIVATE hwy::hwy)
framelane_use_highway(cpu/rows.cpp cpu/warp.cpp)

add_subdirectory(restore)
framelane_add_family(scan SOURCES scan_clean.cpp LIBRARIES framelane-scan-restore framelane-scan-cpu)
add_subdirectory(cuda)
