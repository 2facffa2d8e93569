add_library(framelane-graph OBJECT
  json_document.cpp json_pipeline.cpp json_text.cpp json_tree.cpp line_pipeline.cpp
  line_tokens.cpp load.cpp override.cpp syntax.cpp text.cpp)
target_link_libraries(framelane-graph PUBLIC framelane-core
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
