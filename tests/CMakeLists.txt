find_package(GTest REQUIRED)

# framelane_add_test(NAME SOURCES file... [LIBRARIES lib...] [NEEDS target...] [LABELS label...]
#                    [LAUNCHER word...])
# Makes the program bin/test-NAME. NEEDS are the families that it loads at run time. The label
# `engine` puts it in the sanitizer runs, and `gpu` marks one that has cases for a real GPU.
function(framelane_add_test name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES;NEEDS;LABELS;LAUNCHER")
  add_executable(test-${name} ${ARG_SOURCES})
  target_link_libraries(test-${name} PRIVATE framelane-test-support ${ARG_LIBRARIES}
                        GTest::gmock GTest::gtest_main)
  # Tests spend their time in the libraries, and compile several times faster unoptimised.
  target_compile_options(test-${name} PRIVATE -O0)
  if(ARG_NEEDS)
    add_dependencies(test-${name} ${ARG_NEEDS})
  endif()
  add_test(NAME ${name} COMMAND ${ARG_LAUNCHER} $<TARGET_FILE:test-${name}>)
  set_tests_properties(${name} PROPERTIES LABELS "${ARG_LABELS}" TIMEOUT 900)
  if(engine IN_LIST ARG_LABELS)
    add_dependencies(engine-tests test-${name})
  endif()
endfunction()

add_custom_target(engine-tests)

foreach(folder support core graph plan run fuse cuda modules/io modules/flow modules/image
               modules/scan modules/document modules/video modules/tensor modules/cudnn modules/vision
               modules/draw modules/overlay modules/track modules/audio modules/display compat render
               package faults)
  add_subdirectory(${folder})
endforeach()
add_subdirectory(docs)
