#include "gpu_choice.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "core/text.h"
#include "framelane/device.h"
#include "framelane/diagnostic.h"

namespace framelane::cli {
namespace {

constexpr const char* kVisible = "CUDA_VISIBLE_DEVICES";

}  // namespace

void hide_other_gpus(int number) {
  const char* list = std::getenv(kVisible);
  if (list == nullptr) {
    // CUDA's own order puts the fastest first.
    setenv("CUDA_DEVICE_ORDER", "PCI_BUS_ID", 0);
    setenv(kVisible, std::to_string(number).c_str(), 1);
    return;
  }
  std::vector<std::string_view> visible = split_list(list, ",");
  // CUDA ignores the rest of the list after an entry such as -1.
  visible.erase(
      std::ranges::find_if(visible, [](std::string_view entry) { return entry.starts_with('-'); }),
      visible.end());
  if (std::cmp_greater_equal(number, visible.size())) {
    throw Error("E932",
                fmt::format("there is no GPU {}: {}='{}' lists {}", number, kVisible, list,
                            count_of(visible.size(), "GPU")),
                "--gpu counts from 0 within that list.");
  }
  setenv(kVisible, std::string(visible[number]).c_str(), 1);
}

void choose_gpu(std::optional<int> number, std::string_view device) {
  if (!number || device == "cpu") return;
  hide_other_gpus(*number);
  try {
    open_cuda_device();
  } catch (const Error& error) {
    throw Error("E932",
                fmt::format("GPU {} ({}={}) cannot be used: {}", *number, kVisible,
                            std::getenv(kVisible), error.diagnostic().message),
                "List the GPUs with nvidia-smi -L; --gpu counts from 0.");
  }
}

}  // namespace framelane::cli
