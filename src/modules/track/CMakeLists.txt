# Each folder adds its sources to the family and to its CUDA half.
framelane_add_family(track SOURCES family.cpp)

foreach(folder files tracker)
  add_subdirectory(${folder})
endforeach()
