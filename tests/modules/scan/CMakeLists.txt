add_subdirectory(cuda)
add_subdirectory(restore)
