framelane_add_test(run
  SOURCES control_test.cpp device_test.cpp feeding_test.cpp flow_test.cpp
          frames_test.cpp random_graph_test.cpp random_steps.cpp
          rig.cpp scheduling_test.cpp shared_graph_test.cpp simulated_device.cpp
          metrics_test.cpp statistics_test.cpp video_needs_test.cpp
  LIBRARIES framelane nlohmann_json::nlohmann_json
  NEEDS framelane-flow
  LABELS engine)
