framelane_add_test(plan
  SOURCES derive_test.cpp made_up_modules.cpp output_test.cpp passes_test.cpp random_graph_test.cpp
          video_test.cpp advice_test.cpp ${PROJECT_SOURCE_DIR}/fuzz/pipelines.cpp
  LIBRARIES fuzz-replay framelane-graph framelane-plan nlohmann_json::nlohmann_json
  LABELS engine)

add_subdirectory(c_plugin)
