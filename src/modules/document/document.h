// Files of several pages, as the reader opens them and the writer comes back to them.
#pragma once

#include <exception>
#include <memory>
#include <string>
#include <string_view>

#include "framelane/document_page.h"
#include "framelane/schema.h"

namespace framelane::document {

inline constexpr uint32_t kMaxPages = 1'000'000;
/// Of one page's encoded or raw picture.
inline constexpr uint64_t kMaxPageBytes = uint64_t{4} << 30;

struct ReadOptions {
  int pdf_dpi = 0;
  bool render_text_pages = false;
  int64_t max_pixels = 0;
};

struct PdfScan;

struct LoadedPage {
  /// An image file that decodes to the upright page. Empty if the page is no scan.
  Payload file;
  std::string_view instead;  ///< What it holds then, such as `real text`.
  bool lossy = false;
  std::shared_ptr<const PdfScan> scan;
};

/// A page's rendering was given up because the run is stopping. Nothing is wrong with the page.
struct RenderingStopped : std::exception {};

/// Pages are numbered from 1. Thread-safe. Every function throws Error for bad input, and those
/// with a context may throw RenderingStopped.
class Document {
 public:
  virtual ~Document() = default;

  virtual DocumentKind kind() const = 0;
  virtual uint32_t page_count() const = 0;
  /// Sets the size and codec of the first page, as far as they are quick to learn.
  virtual void describe_first_page(Facts& facts) const = 0;
  virtual LoadedPage load_page(uint32_t number, StepContext& context) const = 0;
  /// The untouched page as a TIFF file, whatever it holds.
  virtual Payload page_as_tiff(uint32_t number, StepContext& context) const = 0;
};

/// The writer's way back to the page that a frame came from.
struct PageOrigin {
  static constexpr std::string_view kAttachmentName = "document-origin";

  std::shared_ptr<const Document> document;
  std::shared_ptr<const PdfScan> scan;  ///< Set for the scanned pages of a PDF.
};

struct OpenedFile {
  DocumentKind kind = DocumentKind::Image;
  /// Null for a file that a decoder takes whole, such as a TIFF of one page.
  std::shared_ptr<const Document> document;

  uint32_t page_count() const { return document ? document->page_count() : 1; }
};

/// The content decides the kind. Throws Error for an encrypted or damaged document.
OpenedFile open_document(const Source& source, const ReadOptions& options);

/// Warning W643. `outcome` is a clause, such as `the document is not written`.
void report_early_end(const FrameInfo& document, std::string_view outcome, StepContext& context);

/// Throws Error E604, for an errno.
[[noreturn]] void throw_unreadable(int error);
/// Throws Error E642. `what` is a clause, such as `forms are nested over 32 deep`.
[[noreturn]] void throw_over_limit(std::string_view what);
void check_page_count(size_t count);

}  // namespace framelane::document
