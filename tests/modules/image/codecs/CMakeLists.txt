framelane_add_test(image-codecs
  SOURCES bilevel_test.cpp codec_support.cpp parser_test.cpp round_trip_test.cpp
  LIBRARIES framelane-image-codecs framelane-image-ops)
