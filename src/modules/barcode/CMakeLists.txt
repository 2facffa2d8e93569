pkg_check_modules(ZXING QUIET IMPORTED_TARGET zxing>=1.4)
if(NOT ZXING_FOUND)
  framelane_skip_family(barcode MODULES QRReader ADVICE "install libzxing-dev, and build again")
  return()
endif()

framelane_add_family(barcode SOURCES geometry.cpp qr_reader.cpp scanner.cpp
                     LIBRARIES PkgConfig::ZXING)
