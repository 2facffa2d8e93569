if(NOT TARGET framelane-draw-parts)
  framelane_skip_family(overlay
    MODULES CalcHistogramCV DrawHistogram DrawShapes DrawText Histogram HistogramOverlay Overlay
            OverlayModule OverlayNPPI TextOverlayXForm
    ADVICE "install libfreetype-dev, libfontconfig-dev, libraqm-dev and the image family's libraries, and build again")
  return()
endif()

find_package(hwy REQUIRED)
add_library(framelane-overlay-parts STATIC
  cpu/byte_rows.cpp cpu/cpu_backend.cpp
  anchor.cpp banner.cpp histogram.cpp histogram_overlay.cpp image_overlay.cpp
  modules.cpp pictures.cpp shape_list.cpp shape_overlay.cpp still.cpp text_overlay.cpp)
target_link_libraries(framelane-overlay-parts
  PUBLIC framelane-draw-parts PRIVATE framelane-io-parts fmt::fmt hwy::hwy)
framelane_use_highway(cpu/byte_rows.cpp)
# A GPU must get the same pixels, so nothing is fused.
set_source_files_properties(cpu/cpu_backend.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno;$<$<CONFIG:Release>:-O3>")
framelane_add_family(overlay SOURCES family.cpp LIBRARIES framelane-overlay-parts)

if(FRAMELANE_HAVE_CUDA)
  set(draw ${PROJECT_SOURCE_DIR}/src/modules/vision/draw/kernel)
  add_library(framelane-overlay-program STATIC cuda/program.cpp)
  target_link_libraries(framelane-overlay-program PRIVATE framelane-core fmt::fmt)
  framelane_embed_sources(framelane-overlay-program
    ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h
    ${draw}/canvas.h ${draw}/primitive.h ${draw}/tiles.h
    kernel/blocks.h kernel/census.h kernel/figures.h kernel/levels.h kernel/stamp.h)
  framelane_add_cuda_half(overlay SOURCES cuda/cuda_backend.cpp
                          LIBRARIES framelane-overlay-parts framelane-overlay-program)
endif()
