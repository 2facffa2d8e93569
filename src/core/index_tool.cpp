// framelane-index FAMILY LIBRARY OUTPUT: writes the index of a family's library.

#include <cstdio>

#include "core/family_index.h"
#include "framelane/registry.h"

int main(int argc, char** argv) {
  using namespace framelane;
  if (argc != 4) {
    std::fputs("usage: framelane-index FAMILY LIBRARY OUTPUT\n", stderr);
    return 3;
  }
  try {
    const std::filesystem::path library = std::filesystem::absolute(argv[2]);
    Registry registry;
    registry.add_library(library);
    FamilyIndex index{.family = argv[1], .library = library.filename()};
    for (const std::string& name : registry.names()) {
      const ModuleSchema& schema = *registry.find(name);
      index.modules.push_back({name, std::string(to_string(schema.role)), schema.handles});
    }
    write_family_index(index, argv[3]);
  } catch (const Error& error) {
    std::fprintf(stderr, "%s\n", to_string(error.diagnostic()).c_str());
    return 2;
  }
  return 0;
}
