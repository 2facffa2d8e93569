add_library(framelane-scan-restore OBJECT
  edge_profile.cpp edges.cpp flatten.cpp gutter.cpp letter_chains.cpp line_search.cpp marks.cpp
  page_clean.cpp page_findings.cpp paper.cpp placement.cpp resolution.cpp restore_options.cpp
  restorer.cpp sauvola.cpp skew.cpp specks.cpp)
target_link_libraries(framelane-scan-restore PUBLIC framelane-scan-cpu PRIVATE fmt::fmt)
# These have loops over every pixel, which GCC vectorises only at -O3.
set_source_files_properties(flatten.cpp page_clean.cpp sauvola.cpp PROPERTIES
  COMPILE_OPTIONS "$<$<CONFIG:Release>:-O3>")
