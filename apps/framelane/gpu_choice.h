#pragma once

#include <optional>
#include <string_view>

namespace framelane::cli {

inline constexpr int kLastGpu = 1023;

/// Hides every GPU but this one from the process and its children, before CUDA starts. The number
/// counts within CUDA_VISIBLE_DEVICES if that is set, and otherwise as nvidia-smi does. Throws
/// Error if that list is too short.
void hide_other_gpus(int number);

/// For `--gpu`, if it is given: hides the others, and starts CUDA, so that a GPU which is not there
/// is an Error and no reason to fall back to the CPU. With `device` at `cpu` it does nothing.
void choose_gpu(std::optional<int> number, std::string_view device = "auto");

}  // namespace framelane::cli
