#pragma once

#include <memory>
#include <string>

#include "modules/io/file_list.h"

namespace framelane::io {

/// What is taken from a folder or a glob. Documents are pictures and PDF files.
enum class Wanted { Pictures, Documents, Videos, Sounds, Detections };

/// The property by which a reader asks for `recursive`.
PropertySpec recursive_property();

/// The files that `path` stands for, in natural order: itself, a folder's files (with those of
/// its subfolders if `recursive`) or a glob's. Throws Error when there are none.
std::shared_ptr<FileList> find_files(const std::string& path, bool recursive,
                                     Wanted wanted = Wanted::Pictures);

/// Standard input, as a file named `stdin`.
std::shared_ptr<FileList> list_standard_input();

}  // namespace framelane::io
