#include "commands.h"
#include "framelane/manifest.h"
#include "framelane/pipeline.h"
#include "gpu_choice.h"
#include "output.h"
#include "pipeline_arguments.h"

namespace framelane::cli {
namespace {

std::string render(const Plan& plan, const PlanArguments& arguments) {
  if (arguments.manifest) return make_manifest(plan)->json();
  return arguments.dot ? plan_to_dot(plan) : plan_to_text(plan);
}

ExitStatus show(const Plan& plan, const PlanArguments& arguments) {
  if (arguments.json) {
    print_line(plan_to_json(plan));
  } else {
    log_review(plan, arguments.verbose);
    if (plan.is_valid()) print_line(render(plan, arguments));
  }
  return status_of(plan);
}

}  // namespace

ExitStatus plan(const PlanArguments& arguments) {
  const Graph graph = load_graph(arguments.pipeline);
  if (!arguments.target.empty()) {
    return show(plan_offline(graph, arguments.pipeline, parse_device(arguments.target)), arguments);
  }
  choose_gpu(arguments.gpu);
  const Pipeline pipeline(graph, {.strict = arguments.pipeline.strict,
                                  .optimisations = chosen_optimisations(arguments.pipeline),
                                  .optimize = arguments.pipeline.optimize});
  return show(pipeline.plan(), arguments);
}

}  // namespace framelane::cli
