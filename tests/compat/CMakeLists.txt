framelane_add_test(unpaper SOURCES command_line_test.cpp sequence_test.cpp
                   LIBRARIES framelane-unpaper fmt::fmt LABELS engine)
