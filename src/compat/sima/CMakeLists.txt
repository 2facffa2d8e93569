add_library(framelane-sima-keys OBJECT key.cpp stage_kind.cpp)
target_link_libraries(framelane-sima-keys PUBLIC framelane-core fmt::fmt)
# These tables are built once, and compile several times faster unoptimised.
set_source_files_properties(stage_kind.cpp PROPERTIES COMPILE_OPTIONS -O0)

add_executable(framelane-truth-map truth_map.cpp)
target_link_libraries(framelane-truth-map PRIVATE framelane-sima-keys)

pkg_check_modules(ARCHIVE QUIET IMPORTED_TARGET libarchive zlib)
if(NOT ARCHIVE_FOUND)
  framelane_skip_family(sima
    MODULES ModelPack SimaBuffer detessdequant detessellate quantize simaaiboxdecode
            simaaiprocesscvu simaaiprocessmla slicedequant
    ADVICE "install libarchive-dev and zlib1g-dev, and build again")
  return()
endif()

framelane_add_family(sima
  SOURCES buffer.cpp buffer_layout.cpp buffer_values.cpp config.cpp elements.cpp model_pack.cpp
          pack_archive.cpp pack_files.cpp pack_sequence.cpp stage.cpp translate.cpp
  LIBRARIES framelane-sima-keys framelane-graph framelane-io-parts framelane-tensor-parts
            PkgConfig::ARCHIVE)
