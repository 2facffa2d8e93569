# The Python package, staged in python/framelane of the build tree.

set(venv_python ${PROJECT_SOURCE_DIR}/.deps/venv/bin/python)
if(NOT Python_EXECUTABLE AND EXISTS ${venv_python})
  set(Python_EXECUTABLE ${venv_python})
endif()
find_package(Python 3.10 QUIET COMPONENTS Interpreter Development.Module)
if(Python_FOUND)
  execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir
                  OUTPUT_VARIABLE nanobind_ROOT OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  find_package(nanobind 3 QUIET CONFIG)
endif()
if(NOT nanobind_FOUND)
  message(STATUS "Not building the Python package: it needs Python's headers and nanobind")
  return()
endif()

set(package ${CMAKE_CURRENT_BINARY_DIR}/framelane)

nanobind_add_module(framelane-native NB_DOMAIN framelane NB_SUPPRESS_WARNINGS
  native/arrays.cpp native/conversions.cpp native/deferred_release.cpp native/foreign_array.cpp
  native/frames.cpp native/function_step.cpp native/graphs.cpp native/imports.cpp native/module.cpp
  native/pipelines.cpp)
set_target_properties(framelane-native PROPERTIES
  OUTPUT_NAME _native LIBRARY_OUTPUT_DIRECTORY ${package})
target_link_libraries(framelane-native PRIVATE framelane fmt::fmt)
set_source_files_properties(native/foreign_array.cpp PROPERTIES COMPILE_OPTIONS -O2)

file(GLOB sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR}/framelane
     framelane/*.py framelane/*.pyi framelane/py.typed)
foreach(file IN LISTS sources)
  add_custom_command(OUTPUT ${package}/${file} DEPENDS framelane/${file} VERBATIM
    COMMAND ${CMAKE_COMMAND} -E copy ${CMAKE_CURRENT_SOURCE_DIR}/framelane/${file} ${package})
  list(APPEND staged ${package}/${file})
endforeach()

get_property(families GLOBAL PROPERTY FRAMELANE_FAMILIES)
add_custom_command(OUTPUT ${package}/modules.pyi VERBATIM
  DEPENDS framelane-native ${staged} ${families}
  COMMAND ${CMAKE_COMMAND} -E env --unset=FRAMELANE_PLUGIN_PATH
          ${Python_EXECUTABLE} -B -m framelane._stubs ${package}/modules.pyi)
add_custom_target(framelane-python ALL DEPENDS ${package}/modules.pyi)
