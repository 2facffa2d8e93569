// A check says what must hold for any bytes that are offered to one parser. libFuzzer runs it for
// as long as it likes, and the tests replay its corpus.
#pragma once

#include <initializer_list>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/diagnostic.h"

namespace framelane::fuzz {

struct Check {
  std::string_view name;  ///< Also that of its folder in fuzz/corpus/.
  /// Returns false, or throws Error, for input that is refused. Any other exception is a finding.
  bool (*run)(std::string_view input);

  /// Whether the input was accepted.
  bool accepts(std::string_view input) const;
};

/// Define one at namespace scope to add to checks().
struct CheckTable {
  CheckTable(std::initializer_list<Check> more);
};

const std::vector<Check>& checks();

/// Throws std::logic_error unless the promise holds.
void require(bool holds, std::string_view promise);
void check_diagnostic(const Diagnostic& diagnostic);

/// Whether `action` ends without an Error.
template <class Action>
bool succeeds(const Action& action) {
  try {
    action();
    return true;
  } catch (const Error& error) {
    check_diagnostic(error.diagnostic());
    return false;
  }
}

/// The result of an `action` that has no right to refuse its input.
template <class Action>
auto surely(std::string_view promise, const Action& action) {
  try {
    return action();
  } catch (const Error& error) {
    throw std::logic_error("broken promise: " + std::string(promise) + ": " + error.what());
  }
}

/// Removes the text up to the first `separator`, and that too, from `input`. Returns the former.
std::string_view take_field(std::string_view& input, std::string_view separator = "\n");

inline bool contains(std::string_view text, std::string_view part) {
  return text.find(part) != std::string_view::npos;
}

inline std::span<const uint8_t> as_bytes(std::string_view text) {
  return {reinterpret_cast<const uint8_t*>(text.data()), text.size()};
}

/// A path in the process's own temporary folder.
std::string temporary_path(std::string_view name);
/// Writes a file there, and returns its path.
std::string temporary_file(std::string_view name, std::string_view content);

}  // namespace framelane::fuzz
