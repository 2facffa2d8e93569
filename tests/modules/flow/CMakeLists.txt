framelane_add_test(flow SOURCES flow_test.cpp NEEDS framelane-flow LABELS engine)
