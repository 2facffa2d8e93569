# Plays Video4Linux and DMABUF drivers inside a program: the end-to-end tests preload it.
add_library(fake-devices SHARED fake_camera.cpp fake_dma.cpp fake_output.cpp fake_stream.cpp
            system_calls.cpp)
set_target_properties(fake-devices PROPERTIES
  LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib/test-devices)
target_compile_options(fake-devices PRIVATE -O0 -U_FORTIFY_SOURCE -fno-sanitize=all)
target_link_libraries(fake-devices PRIVATE nlohmann_json::nlohmann_json ${CMAKE_DL_LIBS})

framelane_add_test(devices SOURCES dma_buffer_test.cpp misuse_test.cpp LIBRARIES fake-devices)
