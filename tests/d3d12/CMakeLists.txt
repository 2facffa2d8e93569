# There is no GoogleTest package for MinGW, so it is built from the sources that Debian installs.
set(GOOGLETEST_SOURCES /usr/src/googletest/googletest CACHE PATH "GoogleTest's src/ and include/")
if(NOT EXISTS ${GOOGLETEST_SOURCES}/src/gtest-all.cc)
  message(FATAL_ERROR "GoogleTest's sources are missing: run scripts/setup d3d12")
endif()
add_library(googletest STATIC ${GOOGLETEST_SOURCES}/src/gtest-all.cc
                              ${GOOGLETEST_SOURCES}/src/gtest_main.cc)
target_include_directories(googletest SYSTEM PUBLIC ${GOOGLETEST_SOURCES}/include
                                             PRIVATE ${GOOGLETEST_SOURCES})
set_target_properties(googletest PROPERTIES EXPORT_COMPILE_COMMANDS OFF)
target_compile_options(googletest PUBLIC -O0)

add_executable(test-d3d12 d3d12_test.cpp ../render/pixel_suite.cpp ../render/reference.cpp)
target_include_directories(test-d3d12 PRIVATE ../render)
target_link_libraries(test-d3d12 PRIVATE framelane-render-d3d12 googletest)
