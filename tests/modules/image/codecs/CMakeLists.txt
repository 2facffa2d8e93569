framelane_add_test(image-codecs
  SOURCES codec_support.cpp parser_test.cpp round_trip_test.cpp
  LIBRARIES framelane-image-codecs)
