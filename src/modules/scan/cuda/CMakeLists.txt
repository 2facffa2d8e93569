# Needs no toolkit, so that it is tested everywhere, on a simulated device.
add_library(framelane-scan-device STATIC EXCLUDE_FROM_ALL device_ops.cpp kernels.cpp workspace.cpp)
target_link_libraries(framelane-scan-device PUBLIC framelane-scan-sheet PRIVATE fmt::fmt)
framelane_embed_sources(framelane-scan-device
  ${PROJECT_SOURCE_DIR}/include/framelane/kernel/pixel.h
  ../kernel/edge_probe.h ../kernel/raster.h ../kernel/sampling.h
  kernel/block.h kernel/edge_scoring.h kernel/measuring.h kernel/noise_field.h
  kernel/noise_passes.h kernel/painting.h kernel/patch.h kernel/warping.h)

if(FRAMELANE_HAVE_CUDA)
  add_library(framelane-scan-launcher STATIC cuda_launcher.cpp)
  target_link_libraries(framelane-scan-launcher PUBLIC framelane-scan-device framelane-cuda)
  framelane_add_cuda_half(scan SOURCES scan_clean.cpp LIBRARIES framelane-scan-launcher)
endif()
