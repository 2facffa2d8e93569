set(families ${CMAKE_CURRENT_BINARY_DIR}/families)
framelane_add_family(sample SOURCES sample_family.cpp FOLDER ${families})
add_library(framelane-future MODULE future_family.cpp)
set_target_properties(framelane-future PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${families})

framelane_add_test(core
  SOURCES memory_test.cpp passwords_test.cpp registry_test.cpp values_test.cpp
  NEEDS framelane-sample framelane-future
  LABELS engine)
target_compile_definitions(test-core PRIVATE TEST_FAMILY_FOLDER="${families}")
