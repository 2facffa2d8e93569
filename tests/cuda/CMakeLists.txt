framelane_add_test(cuda SOURCES chain_test.cpp jpeg_test.cpp rig.cpp transfer_test.cpp
                   LIBRARIES framelane-test-chains NEEDS framelane-flow framelane-io LABELS gpu)
foreach(library framelane-cuda framelane-image-cuda)
  if(TARGET ${library})
    add_dependencies(test-cuda ${library})
  endif()
endforeach()
