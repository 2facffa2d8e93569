# Building a plugin. find_package(Framelane) includes this file, and so does Framelane's own build.

# framelane_add_plugin(NAME SOURCES file... [FRAGMENTS header...] [LIBRARIES lib...]
#                      [CUDA_SOURCES file...] [CUDA_LIBRARIES lib...]
#                      [FOLDER dir] [DESTINATION dir])
# Makes the target framelane-NAME and its index in FOLDER, by default plugins/ in the build folder.
# With CUDA_SOURCES and a CUDA toolkit, also framelane-NAME-cuda. They are installed in DESTINATION,
# if there is one.
function(framelane_add_plugin name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "FOLDER;DESTINATION"
                        "SOURCES;FRAGMENTS;LIBRARIES;CUDA_SOURCES;CUDA_LIBRARIES")
  if(ARG_UNPARSED_ARGUMENTS OR NOT ARG_SOURCES)
    message(FATAL_ERROR "framelane_add_plugin takes a name, then SOURCES and at least one file")
  endif()
  if(NOT ARG_FOLDER)
    set(ARG_FOLDER ${CMAKE_BINARY_DIR}/plugins)
  endif()

  set(targets framelane-${name})
  _framelane_add_library(framelane-${name} ${ARG_FOLDER} "${ARG_SOURCES}" "${ARG_LIBRARIES}")
  _framelane_add_index(${name})
  if(ARG_CUDA_SOURCES)
    find_package(CUDAToolkit QUIET)
    if(TARGET CUDA::cudart)
      _framelane_add_library(framelane-${name}-cuda ${ARG_FOLDER} "${ARG_CUDA_SOURCES}"
                             "CUDA::cudart;${ARG_CUDA_LIBRARIES}")
      set_target_properties(framelane-${name}-cuda PROPERTIES CUDA_RUNTIME_LIBRARY Shared)
      # CUDA_STANDARD 20 needs a later CMake than Debian 12's.
      target_compile_options(framelane-${name}-cuda PRIVATE $<$<COMPILE_LANGUAGE:CUDA>:-std=c++20>)
      list(APPEND targets framelane-${name}-cuda)
    else()
      message(STATUS "Not building the CUDA half of ${name}: there is no CUDA toolkit")
    endif()
  endif()
  if(ARG_FRAGMENTS)
    foreach(target IN LISTS targets)
      framelane_embed_sources(${target} ${ARG_FRAGMENTS})
    endforeach()
  endif()
  if(ARG_DESTINATION)
    install(TARGETS ${targets} LIBRARY DESTINATION ${ARG_DESTINATION})
    install(FILES $<TARGET_FILE_DIR:framelane-${name}>/${name}.family.json
            DESTINATION ${ARG_DESTINATION})
  endif()
endfunction()

# framelane_embed_sources(TARGET file...)
# For each NAME.h, lets the target include "embedded/NAME.h", which holds that file's text as
# framelane::embedded::NAME.
function(framelane_embed_sources target)
  foreach(file IN LISTS ARGN)
    cmake_path(ABSOLUTE_PATH file NORMALIZE)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${file})
    file(CONFIGURE OUTPUT ${CMAKE_CURRENT_BINARY_DIR}/generated/embedded/${name}.h @ONLY CONTENT
"#pragma once
#include <string_view>
namespace framelane::embedded {
inline constexpr std::string_view @name@ = R\"embedded(@text@)embedded\";
}
")
  endforeach()
  target_include_directories(${target} SYSTEM PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
endfunction()

function(_framelane_add_library target folder sources libraries)
  add_library(${target} MODULE ${sources})
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${folder})
  target_link_libraries(${target} PRIVATE Framelane::core ${libraries})
  if(NOT FRAMELANE_SANITIZE)
    target_link_options(${target} PRIVATE LINKER:--no-undefined)
  endif()
endfunction()

function(_framelane_add_index name)
  add_custom_command(TARGET framelane-${name} POST_BUILD VERBATIM
    COMMAND Framelane::index ${name} $<TARGET_FILE:framelane-${name}>
            $<TARGET_FILE_DIR:framelane-${name}>/${name}.family.json)
endfunction()
