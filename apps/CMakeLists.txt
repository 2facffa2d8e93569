if(TARGET framelane)
  add_subdirectory(framelane)
endif()
