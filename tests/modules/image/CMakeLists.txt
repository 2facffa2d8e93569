find_package(hwy REQUIRED)

framelane_add_test(image-ops SOURCES ops_pixels_test.cpp ops_schema_test.cpp
                   LIBRARIES hwy::hwy NEEDS framelane-image)

if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/codecs/CMakeLists.txt)
  add_subdirectory(codecs)
endif()
