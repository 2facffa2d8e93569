# Makes framelane-render-vulkan, if Vulkan and a GLSL compiler are there.
find_package(Vulkan 1.1 QUIET)
find_program(GLSLANG_PROGRAM NAMES glslangValidator glslang)
if(NOT Vulkan_FOUND OR NOT GLSLANG_PROGRAM)
  message(STATUS "Not building the Vulkan renderer: install libvulkan-dev and glslang-tools")
  return()
endif()

# For each shaders/NAME.comp, "spirv/NAME.h" holds the array NAME_spirv.
set(generated ${CMAKE_CURRENT_BINARY_DIR}/generated)
file(MAKE_DIRECTORY ${generated}/spirv)
file(GLOB shaders CONFIGURE_DEPENDS shaders/*.comp)
foreach(shader IN LISTS shaders)
  cmake_path(GET shader STEM name)
  add_custom_command(OUTPUT ${generated}/spirv/${name}.h VERBATIM
    COMMAND ${GLSLANG_PROGRAM} -V --quiet --vn ${name}_spirv -o ${generated}/spirv/${name}.h ${shader}
    DEPENDS ${shader} shaders/draw.glsl)
  list(APPEND spirv ${generated}/spirv/${name}.h)
endforeach()
add_custom_target(framelane-spirv DEPENDS ${spirv})
add_dependencies(framelane-shaders framelane-spirv)

add_library(framelane-render-vulkan STATIC
  backends/table.cpp canvas.cpp device.cpp frame_textures.cpp handle.cpp instance.cpp queue.cpp
  resources.cpp shader_interface.cpp swap_chain.cpp texture_backend.cpp vulkan_video_renderer.cpp)
add_dependencies(framelane-render-vulkan framelane-spirv)
target_include_directories(framelane-render-vulkan SYSTEM PRIVATE ${generated})
target_link_libraries(framelane-render-vulkan PUBLIC framelane-render PRIVATE Vulkan::Vulkan)

# Only CUDA's headers are used: the driver is loaded at run time.
if(FRAMELANE_HAVE_CUDA)
  target_sources(framelane-render-vulkan PRIVATE cuda_driver.cpp cuda_link.cpp)
  target_include_directories(framelane-render-vulkan SYSTEM PRIVATE ${CUDAToolkit_INCLUDE_DIRS})
  target_link_libraries(framelane-render-vulkan PRIVATE ${CMAKE_DL_LIBS})
else()
  target_sources(framelane-render-vulkan PRIVATE cuda_link_absent.cpp)
endif()
