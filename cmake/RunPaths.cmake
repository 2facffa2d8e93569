# Where installed programs and libraries look for the libraries that they need.

# NVIDIA's pip packages come first, since PyTorch and CuPy load those same files.
set(FRAMELANE_CUDA_RUN_PATH "")
if(FRAMELANE_HAVE_CUDA)
  if(SKBUILD AND CUDAToolkit_VERSION_MAJOR EQUAL 12)
    set(FRAMELANE_PIP_CUDA_FOLDERS cuda_runtime cuda_nvrtc nvjpeg cublas cudnn)
  elseif(SKBUILD)
    set(FRAMELANE_PIP_CUDA_FOLDERS cu${CUDAToolkit_VERSION_MAJOR} cudnn)
  endif()
  set(FRAMELANE_CUDA_RUN_PATH
      /usr/local/cuda-${CUDAToolkit_VERSION_MAJOR}/lib64 /usr/local/cuda/lib64)
endif()

# framelane_set_run_paths(FOLDER target...)
# For targets that are installed in FOLDER, which is relative to the prefix.
function(framelane_set_run_paths folder)
  file(RELATIVE_PATH to_prefix /${folder} /)
  file(RELATIVE_PATH to_libraries /${folder} /${CMAKE_INSTALL_LIBDIR})
  foreach(target IN LISTS ARGN)
    get_target_property(type ${target} TYPE)
    if(type STREQUAL EXECUTABLE)
      set(paths $ORIGIN/${to_libraries} $ORIGIN/../lib)
    else()
      set(paths $ORIGIN $ORIGIN/${to_libraries})
    endif()
    # The core opens cuDNN and cuBLAS.
    if(target MATCHES "-(cuda|core)$")
      foreach(package IN LISTS FRAMELANE_PIP_CUDA_FOLDERS)
        list(APPEND paths $ORIGIN/${to_prefix}/../nvidia/${package}/lib)
      endforeach()
      list(APPEND paths ${FRAMELANE_CUDA_RUN_PATH})
    endif()
    list(TRANSFORM paths REPLACE "/+" /)
    list(TRANSFORM paths REPLACE "/$" "")
    list(REMOVE_DUPLICATES paths)
    set_target_properties(${target} PROPERTIES
      INSTALL_RPATH "${paths}" INSTALL_RPATH_USE_LINK_PATH ON)
    # To make room for another path, CMake adds an empty entry, which means the working directory.
    # So the build uses the installed path too, except where it must lead to .deps/.
    if(NOT target MATCHES "^framelane-(image-cuda|whisper)$")
      set_target_properties(${target} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
    endif()
  endforeach()
endfunction()
