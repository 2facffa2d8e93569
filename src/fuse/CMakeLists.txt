add_library(framelane-fuse STATIC generate.cpp program.cpp)
target_link_libraries(framelane-fuse PUBLIC framelane-core PRIVATE fmt::fmt)
framelane_embed_sources(framelane-fuse
  ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h
  ${PROJECT_SOURCE_DIR}/src/core/kernel/float_bits.h kernel/layouts.h kernel/samples.h kernel/tiles.h)
