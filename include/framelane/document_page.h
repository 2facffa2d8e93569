#pragma once

#include <cstdint>
#include <string_view>

namespace framelane {

/// The kind of file that pages come from or go to. An Image is a document of one page.
enum class DocumentKind { Image, Tiff, Pdf };

/// A frame's place in its document. Frames that are cut from one page share its number, and a
/// frame that joins pages has the number of the first.
struct DocumentPage {
  static constexpr std::string_view kAttachmentName = "document-page";

  uint32_t number = 1;  ///< From 1.
  uint32_t count = 1;   ///< Of the document's pages, opaque ones included.
  DocumentKind kind = DocumentKind::Image;
  bool lossy = false;  ///< The document held it as JPEG or the like, however the frame is encoded.
};

}  // namespace framelane
