#pragma once

#include <memory>
#include <string_view>

#include "modules/scan/sheet/settings.h"

namespace framelane::scan {

/// Attached to the first page of a sheet of two. That frame's index is the sheet's.
struct PagePair {
  static constexpr std::string_view kAttachmentName = "scan-page-pair";

  Frame second;  ///< Null if the document ended first.
  bool first_is_blank = false;
  bool second_is_blank = false;
};

/// Sends one frame, with a PagePair, for every two of a document.
std::unique_ptr<Step> make_pairing_step(NumberList blank_pages);

}  // namespace framelane::scan
