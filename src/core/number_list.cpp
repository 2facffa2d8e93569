#include "core/number_list.h"

#include <fmt/core.h>

#include <algorithm>
#include <limits>

#include "core/number_text.h"
#include "core/text.h"

namespace framelane {

std::optional<NumberList> NumberList::parse(std::string_view text) {
  NumberList list;
  for (const std::string_view item : split_list(text, ",;")) {
    const size_t dash = item.find('-');
    const auto first = to_non_negative<int64_t>(item.substr(0, dash));
    const auto last =
        dash == std::string_view::npos ? first : to_non_negative<int64_t>(item.substr(dash + 1));
    if (!first || !last || *last < *first) return std::nullopt;
    list.ranges_.push_back({*first, *last});
  }
  return list;
}

NumberList NumberList::everything() {
  NumberList list;
  list.ranges_.push_back({0, std::numeric_limits<int64_t>::max()});
  return list;
}

bool NumberList::contains(int64_t number) const {
  return std::ranges::any_of(
      ranges_, [number](const auto& range) { return range[0] <= number && number <= range[1]; });
}

void NumberList::append(int64_t number) {
  if (ranges_.empty() || ranges_.back()[1] != number - 1) ranges_.push_back({number, number});
  ranges_.back()[1] = number;
}

void NumberList::append(const NumberList& other) {
  ranges_.insert(ranges_.end(), other.ranges_.begin(), other.ranges_.end());
}

std::string NumberList::to_string() const {
  std::string text;
  for (const auto& [first, last] : ranges_) {
    text += fmt::format("{}{}-{}", text.empty() ? "" : ",", first, last);
  }
  return text;
}

}  // namespace framelane
