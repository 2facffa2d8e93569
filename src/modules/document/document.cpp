#include "modules/document/document.h"

#include <fmt/core.h>

#include <filesystem>

#include "core/text.h"
#include "modules/document/pdf/pdf_document.h"
#include "modules/document/tiff/tiff_document.h"
#include "modules/io/image_header.h"

namespace framelane::document {

OpenedFile open_document(const Source& source, const ReadOptions& options) {
  constexpr size_t kHeaderBytes = 1024;  // A PDF's signature may be anywhere in these.
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source.path, ignored)) return {};
  const std::string header = io::read_file_start(source.path, kHeaderBytes);
  const std::string_view codec = io::sniff_image(header).codec;
  if (codec == "tiff") return {DocumentKind::Tiff, open_tiff_document(source.path, options)};
  const bool is_pdf =
      header.find("%PDF-") != std::string::npos || lower_case(source.extension) == "pdf";
  if (header.empty() || !codec.empty() || !is_pdf) return {};
  return {DocumentKind::Pdf, std::make_shared<PdfDocument>(source.path, options)};
}

void throw_over_limit(std::string_view what) {
  throw Error("E642", fmt::format("{}, which is over the limit", what),
              "Check that the file is not damaged, or export it again in smaller parts.");
}

void check_page_count(size_t count) {
  if (count > kMaxPages) throw_over_limit(fmt::format("it has more than {} pages", kMaxPages));
}

}  // namespace framelane::document
