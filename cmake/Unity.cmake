# Compiles each target's sources in batches, which share the work on their headers and templates.
# Include it after the last target. A source whose private names clash with another's, in a way that
# scripts/joinable.py cannot see, needs the property SKIP_UNITY_BUILD_INCLUSION.

find_package(Python3 REQUIRED COMPONENTS Interpreter)

function(_framelane_join_sources folder)
  get_directory_property(targets DIRECTORY ${folder} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(sources ${target} SOURCES)
    list(FILTER sources INCLUDE REGEX "^[^$]*\\.cpp$")
    list(LENGTH sources count)
    if(count LESS 2)
      continue()
    endif()
    list(TRANSFORM sources PREPEND ${folder}/ REGEX "^[^/]")
    execute_process(COMMAND ${Python3_EXECUTABLE} ${PROJECT_SOURCE_DIR}/scripts/joinable.py ${sources}
                    OUTPUT_VARIABLE lines COMMAND_ERROR_IS_FATAL ANY)
    string(REGEX MATCHALL "[^\n]+" batches "${lines}")
    foreach(batch IN LISTS batches)
      string(REPLACE "\t" ";" files "${batch}")
      list(FIND batches "${batch}" number)
      set_source_files_properties(${files} TARGET_DIRECTORY ${target} PROPERTIES
                                  UNITY_GROUP ${target}-${number})
    endforeach()
    set_target_properties(${target} PROPERTIES UNITY_BUILD ON UNITY_BUILD_MODE GROUP)
    # GCC takes a source that is included for a header.
    target_compile_options(${target} PRIVATE $<$<COMPILE_LANG_AND_ID:CXX,GNU>:-Wno-subobject-linkage>)
  endforeach()
  get_directory_property(children DIRECTORY ${folder} SUBDIRECTORIES)
  foreach(child IN LISTS children)
    _framelane_join_sources(${child})
  endforeach()
endfunction()

_framelane_join_sources(${PROJECT_SOURCE_DIR})
