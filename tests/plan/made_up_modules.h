#pragma once

#include <string>
#include <string_view>

#include "framelane/plan.h"

namespace framelane::testing {

/// Schemas with nothing behind them, whose names the planner cannot know.
Registry& made_up_registry();

inline const PlanOptions kAuto{.threads = 16};
inline const PlanOptions kOnCpu{.device = DeviceChoice::Cpu};
inline const PlanOptions kOnCuda{.device = DeviceChoice::Cuda};

Plan plan_line(std::string_view line, const PlanOptions& options = kAuto);
/// The steps' ids, with a `*` after those on the GPU; or the issues, if the plan is not valid.
std::string outline(const Plan& plan);
/// The codes of the errors and warnings.
std::string codes(const Plan& plan);
/// Throws std::out_of_range if there is none.
const PlanStep& step(const Plan& plan, std::string_view id);

}  // namespace framelane::testing
