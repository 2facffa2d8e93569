#pragma once

#include <string>

namespace framelane::audio {

/// Throws Error unless `path` is a whole Whisper model in ggml's format. whisper.cpp trusts the
/// sizes in a file: it aborts on some, and runs a model that is cut short with whatever its memory
/// holds.
void check_model_file(const std::string& path);

}  // namespace framelane::audio
