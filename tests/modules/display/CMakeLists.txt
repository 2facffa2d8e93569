if(NOT TARGET framelane-display-cuda)
  return()
endif()

framelane_add_test(display SOURCES device_test.cpp ../../run/simulated_device.cpp
  LIBRARIES framelane NEEDS framelane-display framelane-display-cuda framelane-flow)
