# What `cmake --install` writes. The tree has the build's layout, and can be moved as a whole.
# In a wheel, the prefix is the Python package's folder.

if(SKBUILD)
  set(CMAKE_INSTALL_LIBDIR lib)
endif()
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)
include(${CMAKE_CURRENT_LIST_DIR}/RunPaths.cmake)

set(family_folder ${CMAKE_INSTALL_LIBDIR}/framelane)
set(cmake_folder ${CMAKE_INSTALL_LIBDIR}/cmake/Framelane)

# Appends the families, and the libraries that they share, of `directory` and those below it.
function(framelane_find_private_libraries directory result)
  get_directory_property(targets DIRECTORY ${directory} BUILDSYSTEM_TARGETS)
  foreach(target IN LISTS targets)
    get_target_property(folder ${target} LIBRARY_OUTPUT_DIRECTORY)
    if(folder STREQUAL FRAMELANE_FAMILY_DIR)
      list(APPEND ${result} ${target})
    endif()
  endforeach()
  get_directory_property(below DIRECTORY ${directory} SUBDIRECTORIES)
  foreach(subdirectory IN LISTS below)
    framelane_find_private_libraries(${subdirectory} ${result})
  endforeach()
  set(${result} ${${result}} PARENT_SCOPE)
endfunction()

set(private_libraries "")
framelane_find_private_libraries(${PROJECT_SOURCE_DIR} private_libraries)
set(public_libraries framelane framelane-core)
set(programs framelane-cli framelane-index)

framelane_set_run_paths(${CMAKE_INSTALL_BINDIR} ${programs})
framelane_set_run_paths(${CMAKE_INSTALL_LIBDIR} ${public_libraries})
framelane_set_run_paths(${family_folder} ${private_libraries})
set_target_properties(${public_libraries} PROPERTIES
  SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR})
set_target_properties(framelane-core PROPERTIES EXPORT_NAME core)
set_target_properties(framelane-cli PROPERTIES EXPORT_NAME cli)
set_target_properties(framelane-index PROPERTIES EXPORT_NAME index)
target_compile_features(framelane-core INTERFACE cxx_std_20)

# A wheel cannot hold links.
if(SKBUILD)
  set(links NAMELINK_SKIP)
endif()
install(TARGETS ${public_libraries} ${programs} EXPORT FramelaneTargets
        LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR} ${links}
        INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS ${private_libraries} LIBRARY DESTINATION ${family_folder})
install(DIRECTORY ${FRAMELANE_FAMILY_DIR}/ DESTINATION ${family_folder}
        FILES_MATCHING PATTERN *.family.json)
if(TARGET framelane-bench)
  framelane_set_run_paths(${CMAKE_INSTALL_BINDIR} framelane-bench)
  install(TARGETS framelane-bench)
  install(DIRECTORY ${PROJECT_BINARY_DIR}/share/framelane/bench DESTINATION share/framelane
          USE_SOURCE_PERMISSIONS PATTERN __pycache__ EXCLUDE)
endif()

install(DIRECTORY include/framelane TYPE INCLUDE)
install(EXPORT FramelaneTargets NAMESPACE Framelane:: DESTINATION ${cmake_folder})
configure_package_config_file(cmake/FramelaneConfig.cmake.in package/FramelaneConfig.cmake
                              INSTALL_DESTINATION ${cmake_folder} PATH_VARS family_folder)
write_basic_package_version_file(package/FramelaneConfigVersion.cmake
                                 COMPATIBILITY SameMinorVersion)
install(FILES ${PROJECT_BINARY_DIR}/package/FramelaneConfig.cmake
              ${PROJECT_BINARY_DIR}/package/FramelaneConfigVersion.cmake
              cmake/FramelanePlugin.cmake
        DESTINATION ${cmake_folder})

# What scripts/setup fetched goes beside the families, so that nothing leads back to the checkout.
set(fetched ${PROJECT_SOURCE_DIR}/.deps)
set(licence_folder ${CMAKE_INSTALL_DATADIR}/framelane/licences)
if(TARGET framelane-whisper AND EXISTS ${fetched}/whisper/licences.txt)
  file(GLOB libraries ${fetched}/whisper/lib/lib*.so.?)
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME soname)
    file(REAL_PATH ${library} library)
    install(FILES ${library} DESTINATION ${family_folder} RENAME ${soname})
  endforeach()
  install(FILES ${fetched}/whisper/licences.txt DESTINATION ${licence_folder} RENAME whisper.txt)
endif()

if(SKBUILD)
  add_subdirectory(packaging/wheel)
  return()
endif()

install(FILES ${fetched}/onnxruntime/libonnxruntime.so.1 DESTINATION ${family_folder} OPTIONAL)
install(FILES ${fetched}/onnxruntime/licences.txt DESTINATION ${licence_folder}
        RENAME onnxruntime.txt OPTIONAL)
cmake_path(IS_PREFIX fetched "${NVJPEG_LIBRARY}" nvjpeg_is_fetched)
if(FRAMELANE_HAVE_NVJPEG AND nvjpeg_is_fetched)
  install(FILES ${NVJPEG_LIBRARY} DESTINATION ${family_folder})
endif()

file(RELATIVE_PATH pkgconfig_to_prefix /${CMAKE_INSTALL_LIBDIR}/pkgconfig /)
configure_file(cmake/framelane.pc.in package/framelane.pc @ONLY)
install(FILES ${PROJECT_BINARY_DIR}/package/framelane.pc
        DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
install(DIRECTORY docs examples DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/framelane
        PATTERN __pycache__ EXCLUDE PATTERN build EXCLUDE)
install(FILES README.md LICENSE DESTINATION ${CMAKE_INSTALL_DATADIR}/doc/framelane)
add_subdirectory(packaging/shell)
