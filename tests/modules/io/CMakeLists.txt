framelane_add_test(io SOURCES reading_test.cpp writing_test.cpp
  LIBRARIES framelane-io-parts NEEDS framelane-io LABELS engine)
