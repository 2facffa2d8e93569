framelane_add_family(flow SOURCES
  cuda_mem_copy.cpp identity.cpp null_source.cpp stat_sink.cpp test_signal_generator.cpp)
