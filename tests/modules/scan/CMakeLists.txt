if(NOT TARGET framelane-scan)
  return()
endif()

find_package(hwy REQUIRED)
framelane_add_test(scan SOURCES ray_fill_test.cpp stages_test.cpp vectors_test.cpp
  LIBRARIES framelane-scan-cpu hwy::hwy LABELS engine)

add_subdirectory(cuda)
add_subdirectory(restore)
