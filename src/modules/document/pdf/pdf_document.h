#pragma once

#include <mutex>

#include "modules/document/document.h"
#include "modules/document/pdf/page_content.h"

namespace framelane::document {

/// Where the picture that the reader sent lay on its page.
struct PdfScan {
  Box area;          ///< Upright.
  double dpi_x = 0;  ///< Of the upright picture, before any file format rounded them.
  double dpi_y = 0;
  std::optional<TextLayer> text_layer;
};

class PdfDocument final : public Document {
 public:
  /// Throws Error if the file is encrypted or damaged.
  PdfDocument(const std::string& path, const ReadOptions& options);

  DocumentKind kind() const override { return DocumentKind::Pdf; }
  uint32_t page_count() const override { return page_count_; }
  void describe_first_page(Facts& facts) const override;
  LoadedPage load_page(uint32_t number, StepContext& context) const override;
  Payload page_as_tiff(uint32_t number, StepContext& context) const override;

  /// The file's objects, for a writer to change. Throws Error if the file is no longer the same.
  /// They are most of the memory that a long document takes, so the reader gives its own up, and
  /// opens the file again if it is asked for another page.
  std::unique_ptr<QPDF> take_objects() const;

 private:
  struct Survey;

  /// Takes what it needs out of the file, under the lock.
  Survey survey(uint32_t number) const;
  static Survey survey_page(uint32_t number, const Object& page);
  void check_unchanged() const;

  std::string path_;
  std::string stamp_;
  ReadOptions options_;
  mutable std::mutex mutex_;  // qpdf objects are not thread-safe, even to read.
  mutable std::unique_ptr<QPDF> pdf_;
  mutable bool has_failed_pages_ = false;
  uint32_t page_count_ = 0;
};

}  // namespace framelane::document
