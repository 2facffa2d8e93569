framelane_add_test(graph SOURCES parse_test.cpp LIBRARIES framelane-graph LABELS engine)
target_compile_definitions(test-graph PRIVATE
  FRAMELANE_SHARED_DIR="${PROJECT_SOURCE_DIR}/../shared")
