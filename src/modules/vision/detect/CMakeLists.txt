target_sources(framelane-vision PRIVATE detect.cpp)
