framelane_add_test(render SOURCES shared_parts_test.cpp reference.cpp LIBRARIES framelane-render
                   LABELS engine)

if(NOT TARGET framelane-render-vulkan)
  return()
endif()

add_library(framelane-pixel-suite OBJECT pixel_suite.cpp reference.cpp)
target_link_libraries(framelane-pixel-suite PUBLIC framelane-render-vulkan GTest::gtest)
set_source_files_properties(pixel_suite.cpp PROPERTIES COMPILE_OPTIONS -O0)

framelane_add_test(vulkan SOURCES vulkan_test.cpp LIBRARIES framelane-pixel-suite)

find_package(Vulkan REQUIRED)
find_package(X11 QUIET)
find_program(XVFB_RUN_PROGRAM xvfb-run)
if(X11_FOUND AND XVFB_RUN_PROGRAM)
  framelane_add_test(vulkan-window SOURCES vulkan_window_test.cpp
                     LIBRARIES framelane-pixel-suite Vulkan::Vulkan X11::X11
                     LAUNCHER ${XVFB_RUN_PROGRAM} -a -s "-screen 0 640x480x24 -noreset")
else()
  message(STATUS "Not testing the Vulkan swap chain: install libx11-dev and xvfb")
endif()

if(FRAMELANE_HAVE_CUDA)
  framelane_add_test(cuda-render SOURCES cuda_test.cpp LIBRARIES framelane-pixel-suite CUDA::cudart
                     LABELS gpu)
endif()
