add_library(framelane-unpaper STATIC
  unpaper/command_line.cpp unpaper/documents.cpp unpaper/input_modules.cpp unpaper/job_graph.cpp
  unpaper/name_pattern.cpp unpaper/option_table.cpp unpaper/output_modules.cpp unpaper/outputs.cpp
  unpaper/run_options.cpp unpaper/sequence.cpp unpaper/sheet_text.cpp unpaper/stage_options.cpp
  unpaper/values.cpp)
target_link_libraries(framelane-unpaper PUBLIC framelane-core PRIVATE framelane-io-parts fmt::fmt)
# These tables are built once, and compile several times faster unoptimised.
set_source_files_properties(unpaper/run_options.cpp unpaper/stage_options.cpp
                            PROPERTIES COMPILE_OPTIONS -O0)

add_subdirectory(aprapipes)
add_subdirectory(sima)
