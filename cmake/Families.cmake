# Building a family of modules: a library that is loaded on demand, and the index that finds it.

include(${CMAKE_CURRENT_LIST_DIR}/FramelanePlugin.cmake)

# framelane_add_family(NAME SOURCES file... [LIBRARIES lib...] [FOLDER dir])
# Makes the target framelane-NAME and the index NAME.family.json.
function(framelane_add_family name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "FOLDER" "SOURCES;LIBRARIES")
  if(NOT ARG_FOLDER)
    set(ARG_FOLDER ${FRAMELANE_FAMILY_DIR})
  endif()
  _framelane_add_loadable(framelane-${name} ${ARG_FOLDER} "${ARG_SOURCES}" "${ARG_LIBRARIES}")
  _framelane_add_index(${name})
  set_property(GLOBAL APPEND PROPERTY FRAMELANE_FAMILIES framelane-${name})
endfunction()

# framelane_add_cuda_half(NAME SOURCES file... [LIBRARIES lib...])
# Makes the target framelane-NAME-cuda, which the registry finds by that name.
function(framelane_add_cuda_half name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "" "SOURCES;LIBRARIES")
  _framelane_add_loadable(framelane-${name}-cuda ${FRAMELANE_FAMILY_DIR} "${ARG_SOURCES}"
                          "framelane-cuda;${ARG_LIBRARIES}")
endfunction()

# framelane_skip_family(NAME MODULES type... ADVICE text)
# For a family whose libraries are missing: an index that tells its users what to install.
function(framelane_skip_family name)
  cmake_parse_arguments(PARSE_ARGV 1 ARG "" "ADVICE" "MODULES")
  message(STATUS "Not building the ${name} family: ${ARG_ADVICE}")
  list(TRANSFORM ARG_MODULES REPLACE ".+" "{\"name\": \"\\0\"}")
  list(JOIN ARG_MODULES ", " modules)
  file(WRITE ${FRAMELANE_FAMILY_DIR}/${name}.family.json
       "{\"family\": \"${name}\", \"missing\": \"${ARG_ADVICE}\", \"modules\": [${modules}]}\n")
endfunction()

# framelane_use_highway(file...)
# For sources that Highway compiles once for each instruction set.
# The kernels keep vectors in arrays, which rules out sizeless ones, and need at least four lanes,
# so the portable fall-back is EMU128. Highway distrusts it under GCC 12's auto-vectoriser (GCC bug
# 106322), which is therefore off. -O3 unrolls the short loops over channels and taps.
function(framelane_use_highway)
  set_source_files_properties(${ARGN} PROPERTIES
    COMPILE_DEFINITIONS
      "HWY_BROKEN_EMU128=0;HWY_DISABLED_TARGETS=(HWY_SSSE3|HWY_SSE4|HWY_SVE|HWY_SVE2|HWY_SVE_256|HWY_SVE2_128|HWY_RVV)"
    COMPILE_OPTIONS "-fno-tree-vectorize;-fno-math-errno;$<$<CONFIG:Release>:-O3>")
endfunction()

function(_framelane_add_loadable target folder sources libraries)
  _framelane_add_library(${target} ${folder} "${sources}" "fmt::fmt;${libraries}")
endfunction()
