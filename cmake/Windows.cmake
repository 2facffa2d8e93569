# On Windows there is only the renderer, on Direct3D 12, and a player for it.

find_package(Threads REQUIRED)
add_subdirectory(src/render)
add_subdirectory(src/render/d3d12)
add_subdirectory(apps/y4m_player)
if(FRAMELANE_TESTS)
  add_subdirectory(tests/d3d12)
endif()
