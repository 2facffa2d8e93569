add_subdirectory(plugin)

# Shared with tests/cuda.
add_library(framelane-test-chains STATIC pictures.cpp random_chain.cpp)
target_link_libraries(framelane-test-chains PUBLIC framelane-test-support framelane)
add_dependencies(framelane-test-chains framelane-image framelane-solarize)

# Shared with tests/modules/tensor.
add_library(framelane-host-kernels STATIC host_kernels.cpp)
target_link_libraries(framelane-host-kernels
  PUBLIC framelane-fuse framelane-test-chains PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(framelane-host-kernels PRIVATE -O0)
target_compile_definitions(framelane-host-kernels PRIVATE
  FRAMELANE_HOST_COMPILER="${CMAKE_CXX_COMPILER}")

framelane_add_test(fuse
  SOURCES compiler_test.cpp pixels_test.cpp plugin_test.cpp program_test.cpp
  LIBRARIES framelane-host-kernels
  NEEDS framelane-flow framelane-io)
if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-fuse PRIVATE framelane-kernel-compiler)
  set_source_files_properties(compiler_test.cpp PROPERTIES COMPILE_DEFINITIONS FRAMELANE_HAVE_CUDA)
endif()
