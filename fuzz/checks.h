#pragma once

// What must hold for any text that is offered as a pipeline. Each function reads the text, plans
// it, and returns whether the plan is valid. It throws std::logic_error if a promise is broken.

#include <string_view>

namespace framelane::fuzz {

bool check_json(std::string_view text);
/// Each line of `text` that starts with `--set ` is applied as an override instead.
bool check_line(std::string_view text);

}  // namespace framelane::fuzz
