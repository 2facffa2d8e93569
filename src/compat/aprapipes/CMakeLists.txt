set(tables codec_entries.cpp image_entries.cpp jetson_entries.cpp)
framelane_add_family(aprapipes
  SOURCES entry.cpp file_reader_module.cpp file_writer_module.cpp index_pattern.cpp ${tables}
  LIBRARIES framelane-io-parts)
# These tables are built once, and compile several times faster unoptimised.
set_source_files_properties(${tables} PROPERTIES COMPILE_OPTIONS -O0)
