# The parts that tests and the document family call directly.
add_library(framelane-io-parts OBJECT
  file_list.cpp find_files.cpp finished_outputs.cpp image_header.cpp name_claims.cpp
  output_target.cpp
  path_template.cpp paths.cpp read_steps.cpp record_json.cpp write_steps.cpp writer_properties.cpp)
target_link_libraries(framelane-io-parts
  PUBLIC framelane-core fmt::fmt PRIVATE nlohmann_json::nlohmann_json)

framelane_add_family(io SOURCES file_reader.cpp file_writer.cpp LIBRARIES framelane-io-parts)
