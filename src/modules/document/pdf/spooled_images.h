#pragma once

#include <map>

#include "modules/document/pdf/pdf_file.h"
#include "modules/document/pdf/pdf_picture.h"
#include "modules/document/spool.h"

namespace framelane::document {

struct PageImage {
  Object stream;
  int width = 0;
  int height = 0;
  double dpi_x = 0;  ///< Zero when it is not known.
  double dpi_y = 0;
};

/// Makes a PDF's images from spooled files. Their data stays in the spool until qpdf writes it, one
/// image at a time, so the spool must last until then.
class SpooledImages {
 public:
  SpooledImages(QPDF& pdf, const Spool& spool) : pdf_(pdf), spool_(spool) {}

  PageImage add(const Extent& file);
  /// The least that the images need.
  std::string pdf_version() const { return has_wide_samples_ ? "1.5" : "1.3"; }

 private:
  Object color_space(const PdfPicture& picture);

  QPDF& pdf_;
  const Spool& spool_;
  std::map<std::vector<uint8_t>, Object> spaces_by_profile_;
  bool has_wide_samples_ = false;
};

}  // namespace framelane::document
