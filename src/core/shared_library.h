#pragma once

#include <filesystem>

#include "framelane/diagnostic.h"

namespace framelane {

/// A library that packages leave to the system, such as FFmpeg's, is not installed. That limits an
/// installation, but is no fault in it.
class MissingSystemLibrary : public Error {
 public:
  using Error::Error;
};

/// The address of `symbol` in `library`, which is loaded for the life of the process: frames and
/// schemas hold its code. Throws Error with the loader's explanation.
void* load_symbol(const std::filesystem::path& library, const char* symbol);

/// The folder that holds the core library.
std::filesystem::path core_library_folder();

}  // namespace framelane
