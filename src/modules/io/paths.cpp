#include "modules/io/paths.h"

#include <algorithm>
#include <compare>

#include "core/home_folder.h"
#include "framelane/diagnostic.h"

namespace framelane::io {
namespace {

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

/// Ends of names sort first, so `a/b` and `a.jpg` come before `a-1.jpg`.
int rank(char letter) {
  if (letter == '/') return -2;
  if (letter == '.') return -1;
  return letter >= 'A' && letter <= 'Z' ? letter - 'A' + 'a' : static_cast<unsigned char>(letter);
}

/// Removes the digits at the start of `text`, and returns them without leading zeros.
std::string_view take_number(std::string_view& text) {
  while (text.starts_with('0')) text.remove_prefix(1);
  const std::string_view number(text.begin(), std::ranges::find_if_not(text, is_digit));
  text.remove_prefix(number.size());
  return number;
}

std::strong_ordering compare_naturally(std::string_view left, std::string_view right) {
  while (!left.empty() && !right.empty()) {
    if (is_digit(left.front()) && is_digit(right.front())) {
      const std::string_view a = take_number(left);
      const std::string_view b = take_number(right);
      if (a.size() != b.size()) return a.size() <=> b.size();
      if (a != b) return a <=> b;
      continue;
    }
    if (rank(left.front()) != rank(right.front())) {
      return rank(left.front()) <=> rank(right.front());
    }
    left.remove_prefix(1);
    right.remove_prefix(1);
  }
  return left.size() <=> right.size();
}

}  // namespace

std::string resolve_user_path(const std::string& path) {
  if (path.empty()) {
    throw Error("E603", "the path is empty",
                "Name a file or a folder, or give - for a standard stream.");
  }
  return expand_home(path);
}

PathParts split_path(std::string_view path) {
  PathParts parts{.stem = path};
  if (const size_t slash = path.rfind('/'); slash != std::string_view::npos) {
    parts.folder = path.substr(0, slash);
    parts.stem = path.substr(slash + 1);
  }
  if (const size_t dot = parts.stem.rfind('.'); dot != std::string_view::npos && dot > 0) {
    parts.extension = parts.stem.substr(dot + 1);
    parts.stem = parts.stem.substr(0, dot);
  }
  return parts;
}

std::string_view without_compression(std::string_view path) {
  if (path.ends_with(".gz") || path.ends_with(".xz")) path.remove_suffix(3);
  return path;
}

bool natural_less(std::string_view left, std::string_view right) {
  const std::strong_ordering order = compare_naturally(left, right);
  return std::is_eq(order) ? left < right : std::is_lt(order);
}

}  // namespace framelane::io
