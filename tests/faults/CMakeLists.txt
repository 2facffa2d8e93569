# What tests/e2e/test_faults.py needs inside the program.
add_library(file-gate SHARED file_gate.cpp)
set_target_properties(file-gate PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test-faults)
target_compile_options(file-gate PRIVATE -O0 -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_libraries(file-gate PRIVATE ${CMAKE_DL_LIBS})

framelane_add_family(failing SOURCES failing.cpp FOLDER ${PROJECT_BINARY_DIR}/lib/test-faults)
target_compile_options(framelane-failing PRIVATE -O0)
