framelane_add_test(scan-restore SOURCES marks_test.cpp LIBRARIES framelane-scan-restore fmt::fmt)
