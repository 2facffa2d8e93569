#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace framelane {

/// ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
/// The trimmed parts between any of `separators`, without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, std::string_view separators = ",");

}  // namespace framelane
