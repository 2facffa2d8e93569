#pragma once

#include <memory>

#include "core/output_file.h"
#include "framelane/step.h"
#include "modules/document/document_target.h"

namespace framelane::document {

/// Takes encoded and opaque pages, and writes each document once it has ended. A frame outside any
/// document is a document of one page.
std::unique_ptr<Step> make_gather_step(DocumentTarget target, OverwritePolicy policy);

}  // namespace framelane::document
