add_subdirectory(plugin)

# Shared with tests/cuda.
add_library(framelane-test-chains STATIC pictures.cpp random_chain.cpp)
target_link_libraries(framelane-test-chains PUBLIC framelane-test-support framelane)
add_dependencies(framelane-test-chains framelane-image framelane-solarize)
