cmake_minimum_required(VERSION 3.25)
include(cmake/Version.cmake)
project(Framelane VERSION ${FRAMELANE_VERSION} LANGUAGES CXX)

option(FRAMELANE_CUDA "Build the CUDA libraries when a toolkit is found" ON)
option(FRAMELANE_PYTHON "Build the Python package when nanobind is found" ON)
option(FRAMELANE_TESTS "Build the tests" OFF)
option(FRAMELANE_UNITY "Compile sources in batches, which is faster from cold" OFF)
option(FRAMELANE_WERROR "Treat compiler warnings as errors" OFF)
set(FRAMELANE_SANITIZE "" CACHE STRING "Value for -fsanitize=, such as address,undefined or thread")

include(cmake/Settings.cmake)
if(WIN32)
  include(cmake/Windows.cmake)
  return()
endif()
include(cmake/Families.cmake)
include(cmake/Cuda.cmake)
include(cmake/Requirements.cmake)

if(FRAMELANE_TESTS)
  enable_testing()
endif()

foreach(folder src/core src/graph src/plan src/run src/fuse src/cuda src/render
               src/modules/io src/modules/flow src/modules/image src/modules/scan
               src/modules/document src/modules/video src/modules/tensor src/modules/vision
               src/modules/track src/modules/overlay src/modules/barcode
               src/modules/audio src/modules/display src/compat apps bench)
  add_subdirectory(${folder})
endforeach()
if(FRAMELANE_PYTHON AND NOT FRAMELANE_SANITIZE)
  add_subdirectory(python)
endif()
if(FRAMELANE_TESTS)
  add_subdirectory(tests)
endif()
if(FRAMELANE_TESTS OR FRAMELANE_SANITIZE MATCHES fuzzer)
  add_subdirectory(fuzz)
endif()
include(cmake/Install.cmake)
if(FRAMELANE_UNITY)
  include(cmake/Unity.cmake)
endif()
