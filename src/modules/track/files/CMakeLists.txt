target_sources(framelane-track PRIVATE
  decoders.cpp detection_file.cpp detection_reader.cpp detection_rows.cpp detection_source.cpp
  sequence_info.cpp text_input.cpp track_writer.cpp)
target_link_libraries(framelane-track PRIVATE framelane-io-parts)

pkg_check_modules(COMPRESSION QUIET IMPORTED_TARGET liblzma zlib)
if(COMPRESSION_FOUND)
  target_compile_definitions(framelane-track PRIVATE FRAMELANE_HAS_COMPRESSION)
  target_link_libraries(framelane-track PRIVATE PkgConfig::COMPRESSION)
else()
  message(STATUS "DetectionReader will not read .gz or .xz: install liblzma-dev and zlib1g-dev")
endif()
