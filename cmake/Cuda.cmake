# Sets FRAMELANE_HAVE_CUDA and FRAMELANE_HAVE_NVJPEG, and makes the target Framelane::nvjpeg.
# Kernels are compiled at run time, so the build needs the toolkit's libraries but not nvcc.

set(FRAMELANE_HAVE_CUDA OFF)
set(FRAMELANE_HAVE_NVJPEG OFF)
if(FRAMELANE_CUDA)
  find_package(CUDAToolkit 12 QUIET)
endif()

if(CUDAToolkit_FOUND AND TARGET CUDA::cudart AND TARGET CUDA::nvrtc)
  set(FRAMELANE_HAVE_CUDA ON)
  # A toolkit put together from Python wheels may lack nvJPEG; scripts/setup then fetches it.
  set(fetched ${PROJECT_SOURCE_DIR}/.deps/nvjpeg)
  find_path(NVJPEG_INCLUDE_DIR nvjpeg.h HINTS ${CUDAToolkit_INCLUDE_DIRS} ${fetched}/include)
  find_library(NVJPEG_LIBRARY NAMES nvjpeg libnvjpeg.so.${CUDAToolkit_VERSION_MAJOR}
               HINTS ${CUDAToolkit_LIBRARY_DIR} ${fetched}/lib)
  if(NVJPEG_INCLUDE_DIR AND NVJPEG_LIBRARY)
    set(FRAMELANE_HAVE_NVJPEG ON)
    add_library(Framelane::nvjpeg SHARED IMPORTED)
    set_target_properties(Framelane::nvjpeg PROPERTIES IMPORTED_LOCATION ${NVJPEG_LIBRARY}
                          INTERFACE_INCLUDE_DIRECTORIES ${NVJPEG_INCLUDE_DIR})
  endif()
endif()
message(STATUS "CUDA: ${FRAMELANE_HAVE_CUDA}; nvJPEG: ${FRAMELANE_HAVE_NVJPEG}")
