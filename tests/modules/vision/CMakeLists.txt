# Most of the family is tested through pipelines, in tests/e2e.
framelane_add_test(decode SOURCES decode_test.cpp LIBRARIES framelane-decode-device
  NEEDS framelane-vision)
if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-decode PRIVATE framelane-kernel-compiler)
  target_compile_definitions(test-decode PRIVATE FRAMELANE_HAVE_CUDA)
endif()
