#pragma once

#include <functional>
#include <string>

#include "framelane/diagnostic.h"

namespace framelane {

/// The content of a regular file of at most `limit` bytes, a whole number of MiB. Otherwise it
/// throws what `refusal` makes of the reason.
std::string read_small_file(const std::string& path, size_t limit,
                            const std::function<Error(const std::string& reason)>& refusal);

}  // namespace framelane
