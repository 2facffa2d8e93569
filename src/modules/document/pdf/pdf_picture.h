// Taking an encoder's file into a PDF without decoding it.
#pragma once

#include <string>
#include <vector>

#include "modules/image/codecs/bytes.h"

namespace framelane::document {

struct PdfPicture {
  int width = 0;
  int height = 0;
  int components = 1;
  int bits = 8;
  double dpi_x = 0;  ///< Zero when the file gave none.
  double dpi_y = 0;
  std::string filter;
  std::string parameters;  ///< A dictionary in PDF's syntax, or empty.
  std::vector<uint8_t> data;
  std::vector<uint8_t> profile;
  bool profile_is_deflated = false;
};

/// Takes what ImageEncode writes under `container=pdf`: JPEG, opaque PNG, or Group 4 TIFF. Throws
/// Error E645 for anything else.
PdfPicture to_pdf_picture(codecs::Bytes file);

}  // namespace framelane::document
