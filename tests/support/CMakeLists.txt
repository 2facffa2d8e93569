add_library(framelane-test-support INTERFACE)
target_include_directories(framelane-test-support INTERFACE ${PROJECT_SOURCE_DIR}/tests)
target_link_libraries(framelane-test-support INTERFACE framelane-core fmt::fmt Threads::Threads)
