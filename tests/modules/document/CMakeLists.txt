# Reading and writing are tested end to end, against qpdf and poppler.
framelane_add_test(document
  SOURCES child_process_test.cpp ${PROJECT_SOURCE_DIR}/src/modules/document/child_process.cpp
  LIBRARIES fmt::fmt)
