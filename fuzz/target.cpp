// libFuzzer's entry points. `--check=NAME` picks the check; without it, their names are printed.

#include <cstdint>
#include <cstdlib>
#include <iostream>

#include "fuzz/check.h"

namespace {

const framelane::fuzz::Check* chosen = nullptr;

}  // namespace

extern "C" int LLVMFuzzerInitialize(const int* count, char*** arguments) {
  for (const std::string_view argument : std::span(*arguments, *count)) {
    for (const auto& check : framelane::fuzz::checks()) {
      if (argument == "--check=" + std::string(check.name)) chosen = &check;
    }
  }
  if (chosen != nullptr) return 0;
  for (const auto& check : framelane::fuzz::checks()) std::cout << check.name << '\n';
  std::exit(*count == 1 ? 0 : 2);
}

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  chosen->accepts({reinterpret_cast<const char*>(data), size});
  return 0;
}
