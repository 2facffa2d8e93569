if(NOT TARGET framelane-overlay)
  return()
endif()

# It needs the image family, which is too slow to build for the thread sanitizer as well.
if(NOT FRAMELANE_SANITIZE STREQUAL "thread")
  set(label engine)
endif()
framelane_add_test(overlay SOURCES device_test.cpp ../../run/simulated_device.cpp
  LIBRARIES framelane framelane-overlay-parts
  NEEDS framelane-flow framelane-image framelane-io LABELS ${label})
target_compile_options(test-overlay PRIVATE -ffp-contract=off)
if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-overlay PRIVATE framelane-overlay-program framelane-kernel-compiler)
  target_compile_definitions(test-overlay PRIVATE FRAMELANE_HAVE_CUDA)
endif()
