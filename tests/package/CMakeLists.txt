# The examples, built here too: so that they are linted, and for a GPU host with no compiler.
set(examples ${PROJECT_SOURCE_DIR}/examples)
set(folder ${PROJECT_BINARY_DIR}/lib/example-plugins)
framelane_add_plugin(vignette SOURCES ${examples}/plugin/vignette.cpp
                     FRAGMENTS ${examples}/plugin/vignette_fragment.h FOLDER ${folder})
# Only a wheel has this program. It is here to be linted.
add_library(framelane-wheel-launcher OBJECT EXCLUDE_FROM_ALL
            ${PROJECT_SOURCE_DIR}/packaging/wheel/launcher.cpp)
target_compile_definitions(framelane-wheel-launcher PRIVATE FRAMELANE_PYTHON="python3")

if(FRAMELANE_HAVE_CUDA)
  set(cuda_half CUDA_SOURCES cuda_half/fill_cuda.cpp)
endif()
framelane_add_plugin(fill SOURCES cuda_half/fill.cpp ${cuda_half} FOLDER ${folder})
add_library(framelane-example-programs OBJECT EXCLUDE_FROM_ALL
            ${examples}/cpp/frames.cpp ${examples}/cpp/photos.cpp)
target_link_libraries(framelane-example-programs PRIVATE framelane)

if(FRAMELANE_HAVE_CUDA)
  add_executable(test-compile-chain compile_chain.cpp)
  target_link_libraries(test-compile-chain PRIVATE
                        framelane-fuse framelane-kernel-compiler framelane-test-chains)
  target_compile_options(test-compile-chain PRIVATE -O0)
endif()
