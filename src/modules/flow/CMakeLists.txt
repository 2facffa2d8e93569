framelane_add_family(flow SOURCES
  cuda_mem_copy.cpp identity.cpp interleave.cpp mem_type_conversion.cpp null_source.cpp
  stat_sink.cpp synchronize.cpp test_signal_generator.cpp)
