# A library of its own, so that detecting needs no font libraries and does not load them.
pkg_check_modules(TEXT_LIBRARIES QUIET IMPORTED_TARGET freetype2 fontconfig raqm)
if(NOT TEXT_LIBRARIES_FOUND OR NOT TARGET framelane-image-color)
  framelane_skip_family(draw MODULES Draw ADVICE
    "install libfreetype-dev, libfontconfig-dev, libraqm-dev and the image family's libraries, and build again")
  return()
endif()

# The overlay family paints and typesets with these too.
add_library(framelane-draw-parts STATIC atlas.cpp director.cpp fonts.cpp rasteriser.cpp style.cpp)
target_link_libraries(framelane-draw-parts
  PUBLIC framelane-image-color PRIVATE PkgConfig::TEXT_LIBRARIES fmt::fmt)
# A GPU must get the same pixels, so nothing is fused. The rest lets a cell's pixels share a vector.
set_source_files_properties(rasteriser.cpp PROPERTIES
  COMPILE_OPTIONS "-ffp-contract=off;-fno-math-errno;-fno-trapping-math;$<$<CONFIG:Release>:-O3>")
framelane_add_family(draw SOURCES draw.cpp LIBRARIES framelane-draw-parts)

if(FRAMELANE_HAVE_CUDA)
  add_library(framelane-draw-program STATIC cuda/program.cpp)
  target_link_libraries(framelane-draw-program PRIVATE framelane-core fmt::fmt)
  framelane_embed_sources(framelane-draw-program
    ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h
    ${PROJECT_SOURCE_DIR}/include/framelane/kernel/detection.h
    kernel/canvas.h kernel/job.h kernel/lettering.h kernel/primitive.h kernel/scene.h
    kernel/tiles.h kernel/trail.h)
  framelane_add_cuda_half(draw SOURCES cuda/draw.cpp
                          LIBRARIES framelane-draw-parts framelane-draw-program)
endif()
