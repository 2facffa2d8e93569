#pragma once

#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "core/descriptor.h"
#include "core/error_text.h"
#include "framelane/schema.h"

namespace framelane::io {

using framelane::Descriptor;
using framelane::error_text;

inline FileIdentity identity_of(const struct stat& status) {
  return {.device = status.st_dev, .inode = status.st_ino};
}

}  // namespace framelane::io
