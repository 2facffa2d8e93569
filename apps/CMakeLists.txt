add_subdirectory(framelane)
