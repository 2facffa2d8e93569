#pragma once

#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>
#include <vector>

namespace framelane {

/// ASCII letters only, whatever the locale.
std::string lower_case(std::string_view text);
std::string_view trimmed(std::string_view text);
bool is_one_of(std::string_view text, std::initializer_list<std::string_view> choices);
/// Such as `1 frame` or `2 frames`.
std::string count_of(uint64_t count, std::string_view noun);
/// `path` as a writer's template that stands for exactly that name.
std::string literal_template(std::string_view path);
/// The trimmed parts between any of `separators`, without the empty ones.
std::vector<std::string_view> split_list(std::string_view text, std::string_view separators = ",");

}  // namespace framelane
