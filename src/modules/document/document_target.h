#pragma once

#include <optional>
#include <string>

#include "framelane/document_page.h"
#include "framelane/schema.h"
#include "modules/io/output_target.h"

namespace framelane::document {

inline constexpr io::OutputFormat kPdfFormat{"pdf", "pdf", {FrameKind::Encoded}, "source"};

/// Where a DocumentWriter's documents go, and as what.
class DocumentTarget {
 public:
  /// Reads `path`, `format` and `lossless`. Throws Error if they name no picture format.
  explicit DocumentTarget(const Properties& properties);

  /// Asks the planner for pages in the encoding that the output takes.
  void configure(Pin& input) const;

  /// What the document of `frame` becomes.
  DocumentKind kind_for(const FrameData& frame) const;
  /// Whether every document gets the same name.
  bool is_one_file() const { return !path_.has_placeholder(); }
  /// For PDF and TIFF.
  std::string document_path(const FrameInfo& document) const;
  /// For other formats. The pages of a longer document are named NAME-1, NAME-2 and so on.
  std::string image_path(const FrameData& frame, const FrameInfo& document) const;
  /// The file that an unread page of `document` would go to.
  std::string guess_path(const FrameData& frame, const FrameInfo& document, io::Guess guess) const;
  bool is_stream() const;

 private:
  const io::OutputFormat& format() const { return images_ ? images_->format() : kPdfFormat; }

  io::PathTemplate path_;
  std::optional<io::OutputTarget> images_;  // Unset for PDF.
  bool lossless_;
};

}  // namespace framelane::document
