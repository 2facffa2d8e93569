#pragma once

#include <cstdint>
#include <memory>
#include <string>

#include "framelane/step.h"

namespace framelane::io {

/// Throws Error E604.
[[noreturn]] void throw_unreadable(const std::string& reason);

// Both steps take empty frames that name a source, and send them on with its bytes. A source that
// is unreadable, empty or larger than `max_bytes` fails its frame.

/// For regular files, many at once.
std::unique_ptr<Step> make_file_read_step(uint64_t max_bytes);
/// For standard input or a named pipe, which may keep it waiting.
std::unique_ptr<Step> make_pipe_read_step(uint64_t max_bytes, bool standard_input);

}  // namespace framelane::io
