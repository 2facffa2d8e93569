add_subdirectory(plugin)

# Shared with tests/cuda.
add_library(framelane-test-chains STATIC pictures.cpp random_chain.cpp)
target_link_libraries(framelane-test-chains PUBLIC framelane-test-support framelane)
add_dependencies(framelane-test-chains framelane-image framelane-solarize)

framelane_add_test(fuse
  SOURCES compiler_test.cpp host_kernels.cpp pixels_test.cpp plugin_test.cpp program_test.cpp
  LIBRARIES framelane-fuse framelane-test-chains ${CMAKE_DL_LIBS}
  NEEDS framelane-flow framelane-io)
set_source_files_properties(host_kernels.cpp PROPERTIES
  COMPILE_DEFINITIONS FRAMELANE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")
if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-fuse PRIVATE framelane-kernel-compiler)
  set_source_files_properties(compiler_test.cpp PROPERTIES COMPILE_DEFINITIONS FRAMELANE_HAVE_CUDA)
endif()
