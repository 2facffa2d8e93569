# The renderer stands alone: it links nothing else of Framelane.

# What every graphics API shares.
add_library(framelane-render STATIC
  frame_shape.cpp plane_copier.cpp shader_constants.cpp upload_ring.cpp)
target_include_directories(framelane-render PUBLIC ${CMAKE_CURRENT_SOURCE_DIR}/..)
target_link_libraries(framelane-render PUBLIC Threads::Threads)

# Stands for the generated headers, which linting needs too.
add_custom_target(framelane-shaders)
if(NOT WIN32)
  add_subdirectory(vulkan)
endif()
