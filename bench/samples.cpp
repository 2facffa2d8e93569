// Writes the pictures that `make demo` starts from.
#include <fmt/format.h>

#include <exception>

#include "landscape.h"

int main(int argc, char** argv) {
  using namespace framelane::bench;
  if (argc != 2 || argv[1][0] == '-') {
    fmt::print(stderr, "usage: framelane-samples FOLDER\nWrites eight painted landscapes.\n");
    return 3;
  }
  try {
    const std::filesystem::path folder = argv[1];
    std::filesystem::create_directories(folder);
    for (unsigned seed = 1; seed <= 8; ++seed) {
      write_file(folder / fmt::format("lake-{}.jpg", seed), encode_jpeg(paint_landscape(seed, 4)));
    }
  } catch (const std::exception& error) {
    fmt::print(stderr, "framelane-samples: {}\n", error.what());
    return 2;
  }
  return 0;
}
