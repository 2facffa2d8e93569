add_library(framelane SHARED
  control_line.cpp device_work.cpp
  metrics_exporter.cpp metrics_response.cpp metrics_server.cpp metrics_text.cpp
  monitor.cpp network.cpp node.cpp pipeline.cpp ports.cpp report.cpp
  scheduler.cpp stage.cpp steering.cpp stopwatch.cpp stream_pool.cpp task.cpp task_context.cpp
  deal.cpp input_choice.cpp provenance.cpp shard.cpp trace.cpp)
target_link_libraries(framelane
  PUBLIC framelane-core
  PRIVATE framelane-graph framelane-plan fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
