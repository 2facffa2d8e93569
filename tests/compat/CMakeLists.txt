framelane_add_test(unpaper
  SOURCES command_line_test.cpp job_graph_test.cpp sequence_test.cpp
  LIBRARIES framelane framelane-unpaper fmt::fmt
  NEEDS framelane-flow framelane-image framelane-io framelane-scan)
