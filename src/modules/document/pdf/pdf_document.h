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
  uint32_t page_count() const override { return pages_.size(); }
  void describe_first_page(Facts& facts) const override;
  LoadedPage load_page(uint32_t number, StepContext& context) const override;
  Payload page_as_tiff(uint32_t number, StepContext& context) const override;

  /// Opens the file again, for a writer to change. Throws Error if it is no longer the same.
  void open_copy(QPDF& pdf) const;

 private:
  struct Survey;
  /// Takes what it needs out of the file, under the lock.
  Survey survey(uint32_t number) const;

  std::string path_;
  std::string stamp_;
  ReadOptions options_;
  mutable std::mutex mutex_;  // qpdf objects are not thread-safe, even to read.
  mutable QPDF pdf_;
  std::vector<Object> pages_;
};

}  // namespace framelane::document
