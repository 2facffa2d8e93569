# What only a wheel installs. pyproject.toml adds the package's Python files.

if(NOT TARGET framelane-native)
  message(FATAL_ERROR
    "Framelane needs Python's headers. On Debian or Ubuntu, run\n  apt-get install python3-dev")
endif()
set_target_properties(framelane-native PROPERTIES INSTALL_RPATH $ORIGIN/${CMAKE_INSTALL_LIBDIR})
install(TARGETS framelane-native LIBRARY DESTINATION .)
install(FILES ${PROJECT_BINARY_DIR}/python/framelane/modules.pyi DESTINATION .)

find_package(Python REQUIRED COMPONENTS Interpreter)
add_executable(framelane-launcher launcher.cpp)
target_compile_definitions(framelane-launcher PRIVATE
  FRAMELANE_PYTHON="python${Python_VERSION_MAJOR}.${Python_VERSION_MINOR}")
target_link_options(framelane-launcher PRIVATE LINKER:--as-needed)
set_target_properties(framelane-launcher PROPERTIES
  OUTPUT_NAME framelane RUNTIME_OUTPUT_DIRECTORY ${CMAKE_CURRENT_BINARY_DIR})
install(TARGETS framelane-launcher RUNTIME DESTINATION ${SKBUILD_SCRIPTS_DIR})
