#pragma once

#include <filesystem>

namespace framelane {

/// The address of `symbol` in `library`, which is loaded for the life of the process: frames and
/// schemas hold its code. Throws Error with the loader's explanation.
void* load_symbol(const std::filesystem::path& library, const char* symbol);

/// The folder that holds the core library.
std::filesystem::path core_library_folder();

}  // namespace framelane
