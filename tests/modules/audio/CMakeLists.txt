if(TARGET framelane-audio-parts)
  framelane_add_test(audio SOURCES speech_splitter_test.cpp LIBRARIES framelane-audio-parts)
endif()
