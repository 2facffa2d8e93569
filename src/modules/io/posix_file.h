#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>
#include <system_error>

#include "core/descriptor.h"
#include "framelane/schema.h"

namespace framelane::io {

using framelane::Descriptor;

inline FileIdentity identity_of(const struct stat& status) {
  return {.device = status.st_dev, .inode = status.st_ino};
}

inline std::string error_text(int error) { return std::generic_category().message(error); }

}  // namespace framelane::io
