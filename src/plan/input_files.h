#pragma once

#include <sys/stat.h>

#include <algorithm>
#include <string>

#include "framelane/plan.h"

namespace framelane {

/// Whether a step of `plan` reads this file, under any name.
inline bool is_input_file(const std::string& path, const Plan& plan) {
  struct stat file {};
  if (stat(path.c_str(), &file) != 0 || !S_ISREG(file.st_mode)) return false;
  return std::ranges::any_of(plan.steps, [&](const PlanStep& step) {
    const auto& reads_file = step.modules.front().facts.reads_file;
    return reads_file && reads_file({file.st_dev, file.st_ino});
  });
}

}  // namespace framelane
