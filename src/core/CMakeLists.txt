add_library(framelane-core SHARED
  cuda_loader.cpp derivation.cpp detections.cpp diagnostic.cpp dma_access.cpp dma_pool.cpp
  family_index.cpp format.cpp frame.cpp frame_port.cpp input_selection.cpp temporary_files.cpp
  file_stamp.cpp output_file.cpp
  image_chain.cpp log.cpp manifest.cpp memory.cpp module_query.cpp number_list.cpp
  optimisations.cpp passwords.cpp pixel_format.cpp pixel_format_list.cpp
  properties.cpp records.cpp registry.cpp schema.cpp
  shared_library.cpp small_file.cpp step.cpp text.cpp transfer.cpp unicode.cpp version.cpp)
target_include_directories(framelane-core PUBLIC
  $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/src>)
target_link_libraries(framelane-core PRIVATE
  fmt::fmt spdlog::spdlog nlohmann_json::nlohmann_json Threads::Threads ${CMAKE_DL_LIBS})
set_source_files_properties(version.cpp PROPERTIES
  COMPILE_DEFINITIONS FRAMELANE_VERSION_TEXT="${PROJECT_VERSION}")

add_executable(framelane-index index_tool.cpp)
target_link_libraries(framelane-index PRIVATE framelane-core)

# As the installed package names them.
add_library(Framelane::core ALIAS framelane-core)
add_executable(Framelane::index ALIAS framelane-index)
