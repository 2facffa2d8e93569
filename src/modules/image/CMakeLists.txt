pkg_check_modules(IMAGE_LIBRARIES QUIET
  libhwy libjpeg libpng libtiff-4>=4.5 libwebp libwebpdemux libwebpmux)
if(NOT IMAGE_LIBRARIES_FOUND)
  framelane_skip_family(image
    MODULES Adjust Affine Blur Convert Crop Flip ImageDecode ImageEncode Resize Rotate
    ADVICE "install libhwy-dev, libjpeg-dev, libpng-dev, libtiff-dev and libwebp-dev, and build again")
  return()
endif()

add_subdirectory(ops)
add_subdirectory(codecs)
framelane_add_family(image LIBRARIES framelane-image-ops framelane-image-codecs)
if(FRAMELANE_HAVE_NVJPEG)
  add_subdirectory(nvjpeg)
endif()
