#pragma once

#include <cstdint>
#include <string>

#include "framelane/registry.h"

namespace framelane::unpaper {

/// Throws Error if there is none.
const ModuleSchema& installed_module(Registry& registry, const std::string& type);
/// `path` as a module's property that means this very file, and not a stream or a home folder.
std::string literal_path(const std::string& path);

/// The pages of a PDF or a multi-page TIFF, or zero for any other file, for which the document
/// family is not loaded. Throws Error for a document that cannot be read.
uint64_t count_document_pages(const std::string& path);

}  // namespace framelane::unpaper
