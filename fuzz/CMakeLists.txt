# The planner is given the tests' made-up modules, which touch no file, device or network.
add_library(fuzz-checks OBJECT checks.cpp ${PROJECT_SOURCE_DIR}/tests/plan/made_up_modules.cpp)
target_include_directories(fuzz-checks PUBLIC ${PROJECT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(fuzz-checks PUBLIC framelane-core)

foreach(syntax json line)
  add_executable(fuzz-${syntax} target.cpp)
  target_compile_definitions(fuzz-${syntax} PRIVATE FRAMELANE_FUZZ_CHECK=check_${syntax})
  target_link_libraries(fuzz-${syntax} PRIVATE fuzz-checks framelane-graph framelane-plan)
  target_link_options(fuzz-${syntax} PRIVATE -fsanitize=fuzzer)
endforeach()
