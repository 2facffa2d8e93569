// The options for large jobs, which several verbs share: --shard, --resume and --gpu.
#pragma once

#include <optional>

#include "commands.h"

namespace CLI {
class App;
}

namespace framelane::cli {

void add_shard_and_resume(CLI::App& verb, RunArguments& arguments);
void add_gpu(CLI::App& verb, std::optional<int>& gpu);

}  // namespace framelane::cli
