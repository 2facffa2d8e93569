#include <gmock/gmock.h>

#include "framelane/derivation.h"
#include "plan/made_up_modules.h"

namespace framelane::testing {
namespace {

using ::testing::HasSubstr;

ModuleSchema tensor_module(std::string name) {
  return {.name = std::move(name),
          .pins = {.inputs = {{.name = "input"}},
                   .outputs = {{.name = "output", .kinds = {FrameKind::Tensor}}}},
          .create = [](const StepSetup&) { return Stages(); },
          .has_cuda = true};
}

/// Makes a tensor as wide as the network wants.
ModuleSchema shape_schema() {
  ModuleSchema schema = tensor_module("Shape");
  schema.properties = {{.name = "width", .type = PropertyType::Int, .key_class = KeyClass::Derived},
                       {.name = "fill", .type = PropertyType::Int, .default_value = int64_t{0}}};
  schema.fusion_group = "tensor";
  schema.derive = [](Derivation& values) {
    if (!values.wanted.empty()) values.infer("width", values.wanted[0].shape[0], "the model");
    values.require("width");
    values.contract.outputs = {{.shape = {values.properties().integer("width")}}};
    values.contract.notes.set("next", values.is_wanted_next);
  };
  return schema;
}

ModuleSchema scale_schema() {
  ModuleSchema schema = tensor_module("Scale");
  schema.properties = {{.name = "size", .type = PropertyType::Int, .key_class = KeyClass::Derived}};
  schema.fusion_group = "tensor";
  schema.derive = [](Derivation& values) {
    values.suggest("size", values.contract.inputs.at(0).shape[0], "upstream");
    values.contract.outputs = values.contract.inputs;
  };
  return schema;
}

Registry& registry() {
  static Registry modules;
  if (modules.find("Net") != nullptr) return modules;
  modules.add(shape_schema());
  modules.add(scale_schema());
  ModuleSchema net = tensor_module("Net");
  net.probe = [](const Properties&) {
    return Facts{.takes = std::make_shared<TensorSet>(TensorSet{{{.shape = {64}}}})};
  };
  modules.add(net);
  ModuleSchema pass = tensor_module("Pass");
  pass.pins.outputs[0].kinds = {};
  modules.add(pass);
  ModuleSchema feed = tensor_module("Feed");
  feed.pins.inputs.clear();
  modules.add(feed);
  ModuleSchema drain = tensor_module("Drain");
  drain.pins.outputs.clear();
  modules.add(drain);

  ModuleSchema stage = shape_schema();
  stage.name = "Stage";
  stage.properties.pop_back();
  stage.create = nullptr;
  stage.derive = nullptr;
  stage.expand = [](const Properties& given, const Facts&) {
    CompositePart part{"shape", "Shape", given, {}, "stage.json"};
    part.fallbacks.set("width", int64_t{32});
    part.fallbacks.set("fill", int64_t{114});
    return std::vector{part};
  };
  modules.add(stage);
  return modules;
}

Plan plan_of(const std::string& middle, const PlanOptions& options = kOnCpu) {
  return make_plan(parse_line_pipeline("Feed ! " + middle + " ! Drain"), registry(), options);
}

std::string origins_of(const Plan& plan, size_t step = 1) {
  std::string text;
  for (const ValueOrigin& origin : plan.steps.at(step).modules[0].contract->origins) {
    text += origin.name + "=" + to_string(origin.value) + " " + origin.source +
            (origin.conflict.empty() ? "" : " over " + origin.conflict) + ";";
  }
  return text;
}

TEST(Derive, TheModelComesBeforeAPropertyAndThatBeforeAFallback) {
  const std::tuple<const char*, const char*, const char*> cases[] = {
      {"Shape ! Net", "width=64 the model;fill=0 default;", ""},
      {"Shape width=64 fill=0 ! Net", "width=64 the model;fill=0 property;", ""},
      {"Shape width=8 ! Net", "width=64 the model over 8 from property;fill=0 default;", "W207"},
      {"Shape width=8", "width=8 property;fill=0 default;", ""},
      {"Stage", "width=32 stage.json;fill=114 stage.json;", ""},
      {"Stage width=8", "width=8 property over 32 from stage.json;fill=114 stage.json;", ""},
      {"Stage ! Net", "width=64 the model over 32 from stage.json;fill=114 stage.json;", "W207"},
  };
  for (const auto& [line, origins, warnings] : cases) {
    const Plan plan = plan_of(line);
    EXPECT_EQ(origins_of(plan), origins) << line;
    EXPECT_EQ(codes(plan), warnings) << line;
  }
}

TEST(Derive, AValueThatNothingGivesIsOneError) {
  EXPECT_EQ(codes(plan_of("Shape ! Pass ! Scale")), "E205");
}

TEST(Derive, TensorsAndDemandsPassOtherModulesBy) {
  const Plan plan = plan_of("Shape ! Pass ! Scale ! Pass ! Net");
  EXPECT_EQ(origins_of(plan, 3), "size=64 upstream;");
  EXPECT_FALSE(step(plan, "drain").modules[0].contract->notes.flag("next"));
  EXPECT_TRUE(step(plan_of("Shape ! Pass ! Net"), "net").modules[0].contract->notes.flag("next"));
}

TEST(Derive, ThePlanShowsEachSource) {
  const Plan plan = plan_of("Shape width=8 ! Net");
  EXPECT_THAT(plan_to_text(plan), HasSubstr("width = 64, from the model; overrules 8 from"));
  EXPECT_THAT(plan_to_json(plan), HasSubstr(R"("source": "the model")"));
}

TEST(FusionGroup, JoinsNeighboursUnlessSwitchedOff) {
  EXPECT_EQ(outline(plan_of("Shape ! Scale ! Net")), "feed shape+scale net drain");
  PlanOptions unfused = kOnCpu;
  unfused.optimisations.fusion = false;
  EXPECT_EQ(outline(plan_of("Shape ! Scale ! Net", unfused)), "feed shape scale net drain");
}

}  // namespace
}  // namespace framelane::testing
