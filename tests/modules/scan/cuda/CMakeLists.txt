if(NOT TARGET framelane-scan-device)
  return()
endif()

# The same suites run on the simulated device and on a GPU.
add_library(scan-device-suites OBJECT noise_test.cpp operations_test.cpp sheets_test.cpp twins.cpp)
target_compile_options(scan-device-suites PRIVATE -O0)
target_link_libraries(scan-device-suites
  PUBLIC framelane framelane-scan-cpu framelane-scan-device framelane-test-support GTest::gtest)

# Optimised, unlike a test's own sources, since the kernels run here.
add_library(scan-simulator OBJECT on_simulator.cpp ../../../run/simulated_device.cpp)
target_compile_options(scan-simulator PRIVATE -ffp-contract=off)
target_link_libraries(scan-simulator PUBLIC framelane-test-support GTest::gtest)

framelane_add_test(scan-device SOURCES program_test.cpp
  LIBRARIES scan-device-suites scan-simulator NEEDS framelane-flow framelane-scan)

if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-scan-device PRIVATE framelane-kernel-compiler CUDA::nvrtc)
  set_source_files_properties(program_test.cpp PROPERTIES COMPILE_DEFINITIONS FRAMELANE_HAVE_CUDA)
  framelane_add_test(cuda-scan SOURCES on_gpu.cpp LIBRARIES scan-device-suites framelane-scan-launcher
    NEEDS framelane-flow framelane-scan framelane-scan-cuda LABELS gpu)
endif()
