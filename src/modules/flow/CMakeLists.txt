framelane_add_family(flow SOURCES
  cuda_mem_copy.cpp external.cpp frames_muxer.cpp identity.cpp interleave.cpp
  mem_type_conversion.cpp merge.cpp null_source.cpp split.cpp stat_sink.cpp synchronize.cpp
  test_signal_generator.cpp valve.cpp)
