#include "modules/document/document.h"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>

#include "core/error_text.h"
#include "core/text.h"
#include "modules/document/pdf/pdf_document.h"
#include "modules/document/tiff/tiff_document.h"
#include "modules/io/image_header.h"
#include "modules/io/read_steps.h"

namespace framelane::document {
namespace {

/// A file that could not be read just now must not pass for a picture, which has one page.
std::string read_header(const std::string& path) {
  constexpr size_t kHeaderBytes = 1024;  // A PDF's signature may be anywhere in these.
  std::optional<std::string> header = io::try_read_file_start(path, kHeaderBytes);
  if (!header) throw_unreadable(errno);
  return *std::move(header);
}

}  // namespace

OpenedFile open_document(const Source& source, const ReadOptions& options) {
  std::error_code ignored;
  if (!std::filesystem::is_regular_file(source.path, ignored)) return {};
  const std::string header = read_header(source.path);
  const std::string_view codec = io::sniff_image(header).codec;
  if (codec == "tiff") return {DocumentKind::Tiff, open_tiff_document(source.path, options)};
  const bool is_pdf =
      header.find("%PDF-") != std::string::npos || lower_case(source.extension) == "pdf";
  if (header.empty() || !codec.empty() || !is_pdf) return {};
  return {DocumentKind::Pdf, std::make_shared<PdfDocument>(source.path, options)};
}

void report_early_end(const FrameInfo& document, std::string_view outcome, StepContext& context) {
  context.report({.severity = Severity::Warning,
                  .code = "W643",
                  .location = {.path = describe(document)},
                  .message = fmt::format("the run ended early, so {}", outcome),
                  .fix = "Run it to the end; exists=skip keeps finished files."});
}

void throw_unreadable(int error) { io::throw_unreadable(error_text(error)); }

void throw_over_limit(std::string_view what) {
  throw Error("E642", fmt::format("{}, which is over the limit", what),
              "Check that the file is not damaged, or export it again in smaller parts.");
}

void check_page_count(size_t count) {
  if (count > kMaxPages) throw_over_limit(fmt::format("it has more than {} pages", kMaxPages));
}

}  // namespace framelane::document
