# Uses framelane-graph's objects, so a target that links this links that too.
add_library(framelane-plan OBJECT
  advise.cpp optimize.cpp
  bridge.cpp derive.cpp draft.cpp element.cpp fuse.cpp islands.cpp manifest.cpp negotiate.cpp
  order_inputs.cpp place.cpp plan.cpp probe.cpp resolve.cpp resolve_module.cpp resolve_routes.cpp
  resolve_wiring.cpp share_graphs.cpp to_json.cpp to_text.cpp)
target_link_libraries(framelane-plan PUBLIC framelane-core
                      PRIVATE fmt::fmt nlohmann_json::nlohmann_json)
