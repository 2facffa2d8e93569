# Finds what no build can do without, and names all that is missing in one message.
# The other libraries are optional: a family that lacks one says so when it is used.

set(missing "")
macro(framelane_require name debian_package)
  find_package(${name} QUIET)
  if(NOT ${name}_FOUND)
    list(APPEND missing ${debian_package})
  endif()
endmacro()

find_package(Threads REQUIRED)
framelane_require(PkgConfig pkg-config)
framelane_require(fmt libfmt-dev)
framelane_require(spdlog libspdlog-dev)
framelane_require(nlohmann_json nlohmann-json3-dev)
framelane_require(CLI11 libcli11-dev)

# pip hides the notes on what was left out, and a package that cannot read a photo is of no use.
if(SKBUILD)
  set(modules libhwy libjpeg libpng libtiff-4>=4.5 libwebp)
  set(packages libhwy-dev libjpeg-dev libpng-dev libtiff-dev libwebp-dev)
  foreach(module package IN ZIP_LISTS modules packages)
    if(PkgConfig_FOUND)
      pkg_check_modules(${package} QUIET ${module})
    endif()
    if(NOT ${package}_FOUND)
      list(APPEND missing ${package})
    endif()
  endforeach()
endif()

if(missing)
  list(JOIN missing " " missing)
  message(FATAL_ERROR
    "Framelane needs libraries that are missing or too old. On Debian or Ubuntu, run\n"
    "  apt-get install ${missing}\n"
    "docs/install.md lists the optional ones, for video, PDF, networks and drawing.")
endif()
