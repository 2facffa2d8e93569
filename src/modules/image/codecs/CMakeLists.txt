pkg_check_modules(CODECS REQUIRED IMPORTED_TARGET
                  libjpeg libpng libtiff-4>=4.5 libwebp libwebpdemux libwebpmux)
pkg_check_modules(HEIF QUIET libheif>=1.12)

# What the CPU and CUDA codecs share. It needs no codec library.
add_library(framelane-image-metadata STATIC exif.cpp jpeg_markers.cpp policy.cpp)
target_link_libraries(framelane-image-metadata PUBLIC framelane-core PRIVATE fmt::fmt)

add_library(framelane-image-codecs OBJECT
            image_decode.cpp image_encode.cpp codec.cpp output_buffer.cpp pixels.cpp signatures.cpp
            bitmap.cpp bmp.cpp heif.cpp jpeg.cpp jpeg_huffman.cpp jpeg_scan_hook.cpp png.cpp pnm.cpp
            tiff_decode.cpp tiff_encode.cpp tiff_file.cpp webp.cpp)
target_link_libraries(framelane-image-codecs PUBLIC framelane-core framelane-image-metadata
                      PRIVATE fmt::fmt PkgConfig::CODECS ${CMAKE_DL_LIBS})
if(HEIF_FOUND)
  # Only its header: the library is loaded when a file needs it.
  set_source_files_properties(heif.cpp PROPERTIES COMPILE_DEFINITIONS FRAMELANE_HAVE_HEIF
                              INCLUDE_DIRECTORIES "${HEIF_INCLUDE_DIRS}")
endif()
