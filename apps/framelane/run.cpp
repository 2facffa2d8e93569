#include "commands.h"
#include "pipeline_arguments.h"
#include "running.h"

namespace framelane::cli {

ExitStatus run(const RunArguments& arguments) {
  return run_graph(load_graph(arguments.pipeline), for_shard(arguments));
}

}  // namespace framelane::cli
