pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET
                  libjpeg libpng libtiff-4>=4.5 libwebp libwebpdemux libwebpmux)
find_package(hwy REQUIRED)
pkg_check_modules(HEIF QUIET libheif>=1.12)

# What the CPU and CUDA codecs and the document family share. It needs no codec library.
add_library(framelane-image-metadata STATIC bitmap.cpp exif.cpp jpeg_markers.cpp policy.cpp)
target_link_libraries(framelane-image-metadata PUBLIC framelane-core PRIVATE fmt::fmt)

pkg_check_modules(TIFF_LIBRARY REQUIRED IMPORTED_TARGET libtiff-4>=4.5)
add_library(framelane-tiff-file STATIC output_buffer.cpp tiff_file.cpp)
target_link_libraries(framelane-tiff-file PUBLIC framelane-image-metadata PkgConfig::TIFF_LIBRARY)

add_library(framelane-image-codecs OBJECT
            image_decode.cpp image_encode.cpp codec.cpp pixels.cpp signatures.cpp
            bmp.cpp heif.cpp jpeg.cpp jpeg_huffman.cpp jpeg_idct.cpp jpeg_scan_hook.cpp png.cpp
            pnm.cpp tiff_decode.cpp tiff_encode.cpp webp.cpp)
target_link_libraries(framelane-image-codecs
                      PUBLIC framelane-core framelane-image-metadata framelane-tiff-file
                      PRIVATE fmt::fmt hwy::hwy PkgConfig::CODECS ${CMAKE_DL_LIBS})
framelane_use_highway(jpeg_idct.cpp)
if(HEIF_FOUND)
  # Only its header: the library is loaded when a file needs it.
  set_source_files_properties(heif.cpp PROPERTIES COMPILE_DEFINITIONS FRAMELANE_HAVE_HEIF
                              INCLUDE_DIRECTORIES "${HEIF_INCLUDE_DIRS}")
endif()
