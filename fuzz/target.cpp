// libFuzzer's entry point. The build names the check.

#include <cstddef>
#include <cstdint>

#include "fuzz/checks.h"

extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
  framelane::fuzz::FRAMELANE_FUZZ_CHECK({reinterpret_cast<const char*>(data), size});
  return 0;
}
