framelane_add_test(plan
  SOURCES derive_test.cpp made_up_modules.cpp output_test.cpp passes_test.cpp random_graph_test.cpp
          video_test.cpp advice_test.cpp fuzz_replay_test.cpp ${PROJECT_SOURCE_DIR}/fuzz/checks.cpp
  LIBRARIES framelane-graph framelane-plan nlohmann_json::nlohmann_json
  LABELS engine)
target_include_directories(test-plan PRIVATE ${PROJECT_SOURCE_DIR})
target_compile_definitions(test-plan PRIVATE FRAMELANE_FUZZ_DIR="${PROJECT_SOURCE_DIR}/fuzz")

add_subdirectory(c_plugin)
