if(NOT TARGET framelane-tensor-preprocess OR NOT TARGET framelane-image)
  return()
endif()

framelane_add_test(tensor SOURCES batch_parts_test.cpp kernels_test.cpp view_test.cpp
  LIBRARIES framelane-tensor-preprocess framelane-host-kernels NEEDS framelane-tensor)
if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-tensor PRIVATE framelane-kernel-compiler)
  set_source_files_properties(kernels_test.cpp PROPERTIES COMPILE_DEFINITIONS FRAMELANE_HAVE_CUDA)
endif()
