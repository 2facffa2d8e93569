enable_language(C)
framelane_add_test(docs SOURCES samples_test.cpp manifest_sample.c LIBRARIES framelane
                   NEEDS framelane-flow framelane-image framelane-io framelane-tensor)
set_source_files_properties(manifest_sample.c PROPERTIES COMPILE_OPTIONS "-std=c99;-pedantic")
if(TARGET framelane-video)
  add_dependencies(test-docs framelane-video)
  target_compile_definitions(test-docs PRIVATE FRAMELANE_HAVE_VIDEO)
endif()
