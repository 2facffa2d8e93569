target_sources(framelane-tensor PRIVATE npy_header.cpp tensor_reader.cpp)
target_link_libraries(framelane-tensor PRIVATE framelane-io-parts)
