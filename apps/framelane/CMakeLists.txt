find_package(CLI11 REQUIRED)

add_executable(framelane-cli
  bench.cpp catalog.cpp clean.cpp clean_options.cpp clean_report.cpp control_input.cpp
  completion.cpp describe.cpp doctor.cpp json_schema.cpp list_modules.cpp main.cpp
  logging.cpp metrics.cpp stray_output.cpp
  pipeline_arguments.cpp play.cpp
  gpu_choice.cpp scale_options.cpp shard_text.cpp
  plan.cpp progress_bar.cpp run.cpp running.cpp signal_watcher.cpp unpaper.cpp validate.cpp)
set_target_properties(framelane-cli PROPERTIES OUTPUT_NAME framelane)
target_link_libraries(framelane-cli PRIVATE
  framelane framelane-ort-library framelane-unpaper
  CLI11::CLI11 fmt::fmt nlohmann_json::nlohmann_json Threads::Threads)
string(COMPARE NOTEQUAL "${FRAMELANE_SANITIZE}" "" sanitized)
target_compile_definitions(framelane-cli PRIVATE FRAMELANE_SANITIZED=${sanitized})
# These run for a moment, and compile several times faster unoptimised.
set_source_files_properties(main.cpp catalog.cpp clean_options.cpp clean_report.cpp
  completion.cpp json_schema.cpp scale_options.cpp PROPERTIES COMPILE_OPTIONS -O0)
