#pragma once

#include <filesystem>
#include <string>

namespace framelane::cuda {

enum class Arithmetic {
  Fast,   ///< May fuse multiplications with additions, and approximates quotients and roots.
  Exact,  ///< Rounds each operation as the host does.
};

/// Machine code for `architecture` (90 for sm_90), or PTX if NVRTC is older than the card. Needs
/// no GPU. Throws FatalError with the compiler's log.
std::string compile_kernel(const std::string& source, int architecture,
                           Arithmetic arithmetic = Arithmetic::Fast);

/// The same, through a cache in `folder`. A cache that is damaged or cannot be written only costs
/// time. An empty `folder` switches it off.
std::string compile_kernel_cached(const std::string& source, int architecture,
                                  const std::filesystem::path& folder,
                                  Arithmetic arithmetic = Arithmetic::Fast);

/// $FRAMELANE_CACHE_DIR, or `framelane` in the user's cache folder; then `kernels`.
std::filesystem::path kernel_cache_folder();

}  // namespace framelane::cuda
