#pragma once

#include "framelane/derivation.h"

namespace framelane::sima {

/// The note that says whether SimaBuffer's tensors are only what its properties describe.
inline constexpr const char* kDumpNote = "sima.is_dump";

/// Settles SimaBuffer's tensors: those that arrive or, for plain bytes, those that it describes.
void derive_buffer(Derivation& values);

}  // namespace framelane::sima
