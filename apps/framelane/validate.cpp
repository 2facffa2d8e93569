#include <fmt/core.h>

#include "commands.h"
#include "output.h"
#include "pipeline_arguments.h"

namespace framelane::cli {

ExitStatus validate(const ValidateArguments& arguments) {
  const Graph graph = load_graph(arguments.pipeline);
  const Plan plan = plan_offline(graph, arguments.pipeline, DeviceChoice::Auto);
  if (arguments.json) {
    print_line(validation_to_json(graph, plan));
  } else {
    log_review(plan, arguments.verbose);
    if (plan.is_valid()) {
      print_line(fmt::format("The pipeline is valid (modules: {}, connections: {}).",
                             graph.modules.size(), graph.connections.size()));
    }
  }
  return status_of(plan);
}

}  // namespace framelane::cli
