find_package(hwy REQUIRED)

framelane_add_test(image-ops SOURCES ops_pixels_test.cpp ops_schema_test.cpp ops_video_test.cpp
                   LIBRARIES hwy::hwy NEEDS framelane-image)

add_subdirectory(codecs)
