#include "modules/document/document_target.h"

#include <fmt/core.h>

#include "core/output_file.h"
#include "core/text.h"

namespace framelane::document {
namespace {

bool asks_for_pdf(const Properties& properties) {
  if (properties.has("format")) return properties.text("format") == kPdfFormat.name;
  return lower_case(io::output_template(properties)).ends_with(".pdf");
}

bool follows_input(const io::OutputFormat& format) { return format.extension.empty(); }

FrameInfo with_page_number(const FrameData& frame, const FrameInfo& document) {
  const auto* page = frame.find<DocumentPage>();
  if (page == nullptr || page->count == 1 || !frame.info.source || !document.source) {
    return frame.info;
  }
  // Ahead of what splitting has added to the name.
  Source source = *frame.info.source;
  source.name.insert(std::min(source.name.size(), document.source->name.size()),
                     fmt::format("-{}", page->number));
  FrameInfo numbered = frame.info;
  numbered.source = std::make_shared<Source>(std::move(source));
  return numbered;
}

}  // namespace

DocumentTarget::DocumentTarget(const Properties& properties)
    : path_(io::output_template(properties)),
      lossless_(properties.has("lossless") && properties.flag("lossless")) {
  if (!asks_for_pdf(properties)) images_.emplace(properties);
  if (format().codec.empty()) {
    throw Error(
        "E610",
        fmt::format("'{}' is no format for pages; expected PDF, TIFF or an image", format().name),
        "End the path with .pdf, .tif or .{ext}, or write it with FileWriter.");
  }
}

void DocumentTarget::configure(Pin& input) const {
  input.codec = !images_ && lossless_ ? "png" : format().codec;
  if (!images_) input.codec_properties.set("container", std::string("pdf"));
  if (follows_input(format())) input.codec_properties.set("container", std::string("source"));
}

DocumentKind DocumentTarget::kind_for(const FrameData& frame) const {
  if (!images_) return DocumentKind::Pdf;
  if (format().name == "tiff") return DocumentKind::Tiff;
  const auto* page = frame.find<DocumentPage>();
  return follows_input(format()) && page != nullptr ? page->kind : DocumentKind::Image;
}

std::string DocumentTarget::document_path(const FrameInfo& document) const {
  const bool keeps_extension = follows_input(format()) && document.source;
  return path_.expand(document, keeps_extension ? document.source->extension : format().extension);
}

std::string DocumentTarget::image_path(const FrameData& frame, const FrameInfo& document) const {
  FrameData numbered = frame;
  numbered.info = with_page_number(frame, document);
  return images_->path_for(numbered);
}

std::string DocumentTarget::guess_path(const FrameData& frame, const FrameInfo& document,
                                       io::Guess guess) const {
  if (kind_for(frame) == DocumentKind::Image) {
    return images_->guess_path_for(with_page_number(frame, document), guess);
  }
  // A frame that belongs to no document becomes one.
  return document_path(frame.find<DocumentPage>() != nullptr ? document : frame.info);
}

bool DocumentTarget::is_stream() const {
  return is_one_file() && framelane::is_stream(path_.expand({}, ""));
}

}  // namespace framelane::document
