if(NOT TARGET framelane-video)
  return()
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cpp)
framelane_add_test(video SOURCES ${sources} LIBRARIES framelane-video-parts framelane-io-parts
                   NEEDS framelane-video framelane-flow framelane-image framelane-io)
add_subdirectory(fake_devices)
target_sources(test-video PRIVATE ../../run/simulated_device.cpp)
target_link_libraries(test-video PRIVATE framelane)
