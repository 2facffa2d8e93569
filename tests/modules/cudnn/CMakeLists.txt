if(NOT TARGET framelane-cudnn-plan)
  return()
endif()

# Optimised, unlike a test's own sources, since whole networks run here.
add_library(cudnn-on-host STATIC host_run.cpp)
target_compile_options(cudnn-on-host PRIVATE -ftree-vectorize -fno-math-errno)
target_link_libraries(cudnn-on-host PUBLIC framelane-cudnn-plan)

# tests/e2e/test_cudnn.py runs this, and compares with ONNX Runtime.
add_executable(test-launch-list launch_list.cpp)
target_compile_options(test-launch-list PRIVATE -O0)
target_link_libraries(test-launch-list PRIVATE cudnn-on-host)

if(TARGET framelane-cudnn-engine)
  target_compile_definitions(test-launch-list PRIVATE FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-launch-list PRIVATE framelane-kernel-compiler)

  add_library(cudnn-twins STATIC twins.cpp)
  target_link_libraries(cudnn-twins PUBLIC cudnn-on-host framelane-cudnn-engine)
  framelane_add_test(cuda-infer SOURCES on_gpu_test.cpp LIBRARIES cudnn-twins LABELS gpu)
  add_executable(framelane-profile-cudnn EXCLUDE_FROM_ALL profile.cpp)
  target_link_libraries(framelane-profile-cudnn PRIVATE cudnn-twins)
endif()
