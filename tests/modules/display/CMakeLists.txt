if(TARGET framelane-display-parts)
  framelane_add_test(playback SOURCES playback_test.cpp LIBRARIES framelane-display-parts)
endif()

if(NOT TARGET framelane-display-cuda)
  return()
endif()

framelane_add_test(display SOURCES device_test.cpp ../../run/simulated_device.cpp
  LIBRARIES framelane NEEDS framelane-display framelane-display-cuda framelane-flow)
