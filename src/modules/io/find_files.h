#pragma once

#include <memory>
#include <string>

#include "modules/io/file_list.h"

namespace framelane::io {

/// The files that `path` stands for, in natural order: itself, a folder's pictures (with those of
/// its subfolders if `recursive`) or a glob's. Throws Error when there are none.
std::shared_ptr<FileList> find_files(const std::string& path, bool recursive);

}  // namespace framelane::io
