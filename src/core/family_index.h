#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "framelane/schema.h"

namespace framelane {

/// What a `NAME.family.json` file says: enough to pick a family without loading it.
struct FamilyIndex {
  struct Entry {
    std::string name;
    std::string role;
    std::vector<std::string> handles;
  };

  std::string family;
  std::string library;  ///< A file name, beside the index.
  std::string missing;  ///< What to install, for a family that was not built.
  std::vector<Entry> modules;
};

/// Both throw Error.
FamilyIndex read_family_index(const std::filesystem::path& file);
void write_family_index(const FamilyIndex& index, const std::filesystem::path& file);

}  // namespace framelane
