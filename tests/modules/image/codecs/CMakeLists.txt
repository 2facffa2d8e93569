find_package(JPEG REQUIRED)

framelane_add_test(image-codecs
  SOURCES bilevel_test.cpp codec_support.cpp jpeg_scan_test.cpp parser_test.cpp plain_jpeg.cpp
          round_trip_test.cpp
  LIBRARIES framelane-image-codecs framelane-image-ops JPEG::JPEG)
