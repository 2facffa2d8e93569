// Seeded chains of image operations, and how far two correct implementations of one may differ.
//
// An implementation may round after any operation or after none, so each is bounded against exact
// arithmetic, and two of them differ by at most twice that bound. An operation multiplies the bound
// so far by its gain (the largest sum of the magnitudes of its weights) and adds one rounding.
// Operations that only move pixels add nothing. So one operation on 8 bits may be off by one level
// and no more. Chains whose tolerance would hide a real fault are not generated.
#pragma once

#include <string>
#include <vector>

#include "framelane/image_chain.h"
#include "framelane/registry.h"
#include "fuse/pictures.h"

namespace framelane::testing {

inline constexpr double kLargestTolerance = 12;

struct RandomChain {
  std::string line;             ///< One to five operations, in the one-line form.
  std::vector<Payload> inputs;  ///< Of one pixel format, in mixed sizes, matrices and ranges.
  double tolerance = 0;         ///< For largest_difference().
};

/// Seeds in a row start from each pixel format in turn.
RandomChain random_chain(unsigned seed, int input_count);

/// The operations of `line`. Throws Error.
ImageChain parse_chain(const std::string& line, Registry& registry = Registry::shared());
/// The reference result: each operation's run() in turn.
Payload run_on_cpu(const ImageChain& chain, Payload picture);

/// Where the build puts the plugin that adds Solarize.
inline std::filesystem::path test_plugin_folder() {
  return Registry::family_folder().parent_path() / "test-plugins";
}

}  // namespace framelane::testing
