#include "framelane/manifest.h"

#include <map>
#include <utility>

#include "framelane/plan.h"
#include "plan/element.h"

namespace framelane {
namespace {

constexpr const char* kElementNote = "element.name";
constexpr const char* kTypeNote = "element.type";
constexpr const char* kStageIdNote = "element.stage_id";
constexpr const char* kPartNote = "element.part";

}  // namespace

void planner::sign(Contract& contract, const Membership& member) {
  contract.notes.set(kElementNote, member.element->id);
  contract.notes.set(kTypeNote, member.element->type);
  contract.notes.set(kStageIdNote, member.element->stage_id);
  contract.notes.set(kPartNote, member.prefix);
}

const std::string& planner::element_id(const PlanModule& module) {
  return module.contract ? module.contract->notes.text(kElementNote) : module.id;
}

std::shared_ptr<const Manifest> make_manifest(const Plan& plan) {
  std::vector<ManifestStage> stages;
  std::map<std::string, size_t> positions;
  for (const PlanStep& step : plan.steps) {
    for (const PlanModule& module : step.modules) {
      if (!module.contract) continue;
      const Contract& contract = *module.contract;
      const std::string& name = contract.notes.text(kElementNote);
      const auto [position, is_new] = positions.emplace(name, stages.size());
      if (is_new) {
        stages.push_back({.element_name = name,
                          .stage_id = contract.notes.text(kStageIdNote),
                          .type = contract.notes.text(kTypeNote),
                          .inputs = contract.inputs});
      }
      ManifestStage& stage = stages[position->second];
      stage.outputs = contract.outputs;
      for (ValueOrigin origin : contract.origins) {
        origin.name.insert(0, contract.notes.text(kPartNote));
        stage.trace.push_back(std::move(origin));
      }
    }
  }
  std::erase_if(stages, [](const ManifestStage& stage) {
    return stage.inputs.empty() && stage.outputs.empty() && stage.trace.empty();
  });
  return std::make_shared<Manifest>(std::move(stages));
}

}  // namespace framelane
