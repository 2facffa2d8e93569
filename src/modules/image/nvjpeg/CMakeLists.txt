framelane_add_cuda_half(image
  SOURCES decoding.cpp encoder.cpp engine_decoder.cpp kernel_decoder.cpp library.cpp
  LIBRARIES framelane-image-metadata Framelane::nvjpeg)
