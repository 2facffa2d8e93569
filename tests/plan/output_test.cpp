#include <gmock/gmock.h>

#include <cstdlib>
#include <fstream>
#include <nlohmann/json.hpp>
#include <sstream>

#include "plan/made_up_modules.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

using Json = nlohmann::json;
using ::testing::HasSubstr;

constexpr std::string_view kBridged = "Camera id=generator ! GpuFilter id=blur ! Show id=encoder";
constexpr std::string_view kAwkward = "Camera id='a\"b\\N&lt\xFF\n{' ! GpuFilter id=é ! Show";

TEST(PlanOutput, DiagramMarksWhatWasInserted) {
  EXPECT_EQ(plan_to_diagram(plan_line(kBridged)),
            "generator → [H2D] → blur → [D2H] → encoder\n"
            "            ~~~~~          ~~~~~\n"
            "            (auto)         (auto)\n"
            "Memory: HOST → CUDA_DEVICE → CUDA_DEVICE → HOST\n");
}

TEST(PlanOutput, DiagramHasALineForEachBranch) {
  EXPECT_EQ(plan_to_diagram(plan_line("Camera ! Merge ! Count; @camera ! Valve ! @merge")),
            "camera → valve → merge → count\nMemory: HOST → HOST → HOST\n\n"
            "camera → merge\nMemory: HOST\n");
}

TEST(PlanOutput, TextIsATable) {
  EXPECT_EQ(plan_to_text(plan_line("Camera id=é ! Tint device=cpu ! Show")),
            "STEP  TYPE    DEVICE  REASON\n"
            "é     Camera  cpu     runs only on the CPU\n"
            "tint  Tint    cpu     pinned to the CPU\n"
            "show  Show    cpu     runs only on the CPU\n");
}

TEST(PlanOutput, JsonDescribesStepsPinsAndEdges) {
  const Json json = Json::parse(plan_to_json(plan_line("Sensor ! Scale ! Tint ! Count", kOnCuda)));
  Json fused = json.at("steps").at(2);
  EXPECT_THAT(fused.at("reason").get<std::string>(), HasSubstr("does not take nv12"));
  fused.erase("reason");
  EXPECT_EQ(fused, Json::parse(R"({"id": "scale+tint", "type": "Fused", "device": "cuda",
      "inserted": false, "fused": ["scale", "tint"],
      "inputs": [{"name": "input", "memory": "CUDA_DEVICE"}],
      "outputs": [{"name": "output", "memory": "CUDA_DEVICE"}]})"));
  EXPECT_EQ(json.at("steps").at(1).at("inserted"), true);
  EXPECT_EQ(json.at("steps").at(0).at("fused"), Json::array());
  EXPECT_EQ(json.at("edges").at(0).at("to"), "_bridge_H2D_sensor_scale");
  EXPECT_EQ(json.at("issues").at(0).at("level"), "info");
  EXPECT_EQ(json.at("issues").at(0).at("code"), "I_BRIDGE_INSERTED");
}

TEST(PlanOutput, JsonKeepsAwkwardIdsAsText) {
  EXPECT_EQ(Json::parse(plan_to_json(plan_line(kAwkward))).at("steps").at(0).at("id"),
            "a\"b\\N&lt\uFFFD\n{");
}

TEST(PlanOutput, ValidationHasApraPipesShape) {
  const auto validate = [](std::string_view text) {
    const Graph graph = parse_json_pipeline(text, "p.json");
    return Json::parse(validation_to_json(graph, make_plan(graph, made_up_registry(), kOnCpu)));
  };
  EXPECT_EQ(validate(R"({"modules": {"a": {"type": "Camera"}, "b": {"type": "Show"}},
                         "connections": [{"from": "a", "to": "b"}]})"),
            Json::parse(R"({"success": true, "modules": 2, "connections": 1, "issues": []})"));
  EXPECT_EQ(validate(R"({"modules": {"a": {"type": "Camra"}}})").at("issues"),
            Json::parse(R"([{"level": "error", "code": "E100", "location": "modules.a",
                "message": "unknown module type 'Camra'", "suggestion": "Did you mean 'Camera'?",
                "file": "p.json", "line": 1, "column": 14}])"));
  const Json broken = validate("{\n\nx");
  EXPECT_EQ(broken.at("success"), false);
  EXPECT_EQ(broken.at("line"), 3);
  EXPECT_THAT(broken.at("error").get<std::string>(), HasSubstr("invalid JSON"));
}

TEST(PlanOutput, GraphvizDrawsTheDot) {
  if (std::system("command -v dot >/dev/null") != 0) GTEST_SKIP() << "Graphviz is not installed";
  const TempFolder folder;
  const std::string file = folder / "plan.dot";
  std::ofstream(file) << plan_to_dot(plan_line(kAwkward));
  ASSERT_EQ(std::system(("dot -Tsvg -O '" + file + "'").c_str()), 0);
  std::stringstream svg;
  svg << std::ifstream(file + ".svg").rdbuf();
  for (const char* part : {">a&quot;b\\N&amp;lt??{<", ">é<", ">CUDA_DEVICE<", "stroke-dasharray"}) {
    EXPECT_THAT(svg.str(), HasSubstr(part));
  }
}

}  // namespace
}  // namespace framelane::testing
