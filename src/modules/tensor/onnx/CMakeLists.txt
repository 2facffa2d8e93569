find_path(PROTOZERO_INCLUDE_DIR protozero/pbf_reader.hpp)
if(NOT PROTOZERO_INCLUDE_DIR)
  return()
endif()

add_library(framelane-onnx STATIC
  field_reader.cpp files.cpp fold.cpp model.cpp operators.cpp parse.cpp rebatch.cpp shapes.cpp
  spatial.cpp)
target_include_directories(framelane-onnx SYSTEM PRIVATE ${PROTOZERO_INCLUDE_DIR})
target_link_libraries(framelane-onnx PUBLIC framelane-core PRIVATE fmt::fmt)
