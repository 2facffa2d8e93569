// The little of HTTP that MetricsServer speaks.
#pragma once

#include <functional>
#include <string>
#include <string_view>

namespace framelane::run {

inline constexpr size_t kLongestRequest = size_t{16} << 10;

/// Empty if more of the request must come first.
std::string response_to(std::string_view request, const std::function<std::string()>& page);

}  // namespace framelane::run
