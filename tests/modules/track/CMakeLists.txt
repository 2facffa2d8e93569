framelane_add_test(auction SOURCES auction_test.cpp LABELS engine)

add_library(framelane-test-crowd STATIC EXCLUDE_FROM_ALL crowd.cpp)
target_link_libraries(framelane-test-crowd PUBLIC framelane-tracker)
target_compile_options(framelane-test-crowd PRIVATE -O0)

framelane_add_test(track-kernel SOURCES device_test.cpp LIBRARIES framelane-test-crowd
                   LABELS engine)
framelane_add_test(track SOURCES filter_test.cpp tracker_test.cpp LIBRARIES framelane-test-crowd)
if(FRAMELANE_HAVE_CUDA)
  target_link_libraries(test-track PRIVATE framelane-tracker-program framelane-kernel-compiler)
  target_compile_definitions(test-track PRIVATE FRAMELANE_HAVE_CUDA)
endif()
