#pragma once

#include <string_view>

#include "modules/image/codecs/codec.h"

namespace framelane::codecs {

struct FileType {
  std::string_view name;   ///< For messages.
  std::string_view codec;  ///< Empty, like `decode`, if the type is only recognised.
  void (*decode)(DecodeJob&) = nullptr;
};

/// The type that `file`'s first bytes announce; null for none that we know.
const FileType* identify(Bytes file);

}  // namespace framelane::codecs
