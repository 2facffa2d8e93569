#include "scale_options.h"

#include <fmt/core.h>

#include <CLI/CLI.hpp>

#include "core/number_text.h"
#include "core/passwords.h"
#include "gpu_choice.h"

namespace framelane::cli {
namespace {

Shard parse_shard(const std::string& text) {
  const size_t slash = text.find('/');
  const std::optional<uint32_t> index = to_number<uint32_t>(text.substr(0, slash));
  const std::optional<uint32_t> count = to_number<uint32_t>(text.substr(slash + 1));
  if (slash == std::string::npos || !index || count.value_or(0) == 0) {
    throw CLI::ValidationError(
        "--shard", fmt::format("got '{}'; expected I/N, as in 0/8", safe_to_quote(text)));
  }
  if (*index >= *count) {
    throw CLI::ValidationError(
        "--shard", fmt::format("got {}, but shards count from 0: the last of {} is {}/{}", text,
                               *count, *count - 1, *count));
  }
  return {*index, *count};
}

}  // namespace

void add_shard_and_resume(CLI::App& verb, RunArguments& arguments) {
  verb.add_option_function<std::string>(
          "--shard", [&](const std::string& text) { arguments.shard = parse_shard(text); },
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
