pkg_check_modules(DISPLAY QUIET IMPORTED_TARGET glfw3>=3.3 x11>=1.7 libpng)
if(NOT TARGET framelane-render-vulkan OR NOT DISPLAY_FOUND)
  framelane_skip_family(display MODULES Display
    ADVICE "install libvulkan-dev, glslang-tools, libglfw3-dev, libx11-dev and libpng-dev, and build again")
  return()
endif()

add_library(framelane-display-parts STATIC
  display_step.cpp frame_view.cpp picture_file.cpp playback.cpp screen.cpp window.cpp
  x11_faults.cpp)
target_link_libraries(framelane-display-parts
  PUBLIC framelane-core PRIVATE framelane-io-parts framelane-render-vulkan fmt::fmt PkgConfig::DISPLAY)
framelane_add_family(display SOURCES display.cpp LIBRARIES framelane-display-parts framelane-io-parts)

if(FRAMELANE_HAVE_CUDA)
  framelane_add_cuda_half(display SOURCES display_cuda.cpp
                          LIBRARIES framelane-display-parts framelane-io-parts)
endif()
