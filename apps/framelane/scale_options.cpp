#include "scale_options.h"

#include <CLI/CLI.hpp>
#include <stdexcept>

#include "gpu_choice.h"
#include "shard_text.h"

namespace framelane::cli {
namespace {

Shard shard_option(const std::string& text) {
  try {
    return parse_shard(text);
  } catch (const std::invalid_argument& problem) {
    throw CLI::ValidationError("--shard", problem.what());
  }
}

}  // namespace

void add_shard_and_resume(CLI::App& verb, RunArguments& arguments) {
  verb.add_option_function<std::string>(
          "--shard", [&](const std::string& text) { arguments.shard = shard_option(text); },
          "Read only part I of N of the inputs; I counts from 0")
      ->type_name("I/N");
  verb.add_flag("--resume", arguments.resume, "Skip the inputs whose outputs are finished");
}

void add_gpu(CLI::App& verb, std::optional<int>& gpu) {
  verb.add_option_function<int>(
          "--gpu", [&](int number) { gpu = number; },
          "Use this GPU, counted from 0 among the visible ones")
      ->type_name("N")
      ->check(CLI::Range(0, kLastGpu).description(""));
}

}  // namespace framelane::cli
