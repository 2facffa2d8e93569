# The results must equal unpaper's to the bit, and its arithmetic fuses nothing.
add_compile_options(-ffp-contract=off -fno-math-errno)

# The stages, which run on any device.
add_library(framelane-scan-sheet STATIC sheet/properties.cpp)
target_link_libraries(framelane-scan-sheet PUBLIC framelane-core PRIVATE fmt::fmt)

add_library(framelane-scan-cpu INTERFACE)
target_link_libraries(framelane-scan-cpu INTERFACE framelane-scan-sheet)

add_subdirectory(restore)
add_subdirectory(cuda)
