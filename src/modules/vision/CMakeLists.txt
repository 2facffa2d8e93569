# Each folder adds its sources to the family and to its CUDA half.
framelane_add_family(vision)
if(FRAMELANE_HAVE_CUDA)
  framelane_add_cuda_half(vision)
endif()

foreach(folder decode detect draw faces)
  add_subdirectory(${folder})
endforeach()
