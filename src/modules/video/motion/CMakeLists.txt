target_sources(framelane-video PRIVATE motion_vector_extractor.cpp motion_vectors.cpp)
