if(NOT TARGET framelane-image)
  return()
endif()

find_package(CLI11 REQUIRED)
find_package(JPEG REQUIRED)
find_package(PNG REQUIRED)
pkg_check_modules(SWSCALE QUIET libswscale)

add_library(framelane-pictures STATIC landscape.cpp picture.cpp scanned_page.cpp)
target_link_libraries(framelane-pictures PRIVATE JPEG::JPEG)

add_executable(framelane-samples samples.cpp)
target_link_libraries(framelane-samples PRIVATE framelane-pictures fmt::fmt)

add_executable(framelane-bench
  chain.cpp contender.cpp crowd.cpp file_job.cpp hops.cpp infer.cpp main.cpp payloads.cpp
  photo_job.cpp photos.cpp photos_cpu.cpp pose.cpp process.cpp render.cpp replay.cpp result.cpp scan.cpp
  scan_cpu.cpp swscale_step.cpp timing.cpp track.cpp video.cpp video_cpu.cpp video_job.cpp
  video_set.cpp warm_runs.cpp)
target_link_libraries(framelane-bench PRIVATE
  framelane framelane-core framelane-pictures CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json
  PNG::PNG ${CMAKE_DL_LIBS})
if(SWSCALE_FOUND)
  # Only its header: the library is loaded when the baseline needs it.
  set_source_files_properties(swscale_step.cpp PROPERTIES
    COMPILE_DEFINITIONS FRAMELANE_HAVE_SWSCALE INCLUDE_DIRECTORIES "${SWSCALE_INCLUDE_DIRS}")
endif()
# Argument parsing and JSON are never timed, and compile several times faster unoptimised.
set_source_files_properties(main.cpp result.cpp PROPERTIES COMPILE_OPTIONS -O0)

if(TARGET framelane-cudnn-engine)
  add_executable(framelane-infer-replays infer_replays.cpp)
  target_link_libraries(framelane-infer-replays PRIVATE framelane-cudnn-engine framelane-infer-parts)
endif()

file(GLOB peers CONFIGURE_DEPENDS peers/*.*)
file(COPY ${peers} DESTINATION ${PROJECT_BINARY_DIR}/share/framelane/bench)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${peers})
