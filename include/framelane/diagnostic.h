#pragma once

#include <span>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace framelane {

enum class Severity { Info, Warning, Error };

/// Where a diagnostic points. Unknown parts stay empty or zero.
struct Location {
  std::string path;  ///< In the pipeline (`modules.blur.props.size`), or a frame's source.
  std::string file;
  int line = 0;
  int column = 0;
};

/// One finding. `code` is stable and listed in docs/diagnostics.md; `message` names the object,
/// what was given and what was expected; `fix` says what to do about it.
struct Diagnostic {
  Severity severity = Severity::Error;
  std::string code;
  Location location;
  std::string message;
  std::string fix;
};

using Diagnostics = std::vector<Diagnostic>;

std::string_view to_string(Severity severity);
/// `file:line: error E202: path: message`, with the fix on a second line.
std::string to_string(const Diagnostic& diagnostic);
bool has_errors(const Diagnostics& diagnostics);

/// The candidate that `name` most likely misspells, or empty when none is close.
std::string nearest_name(std::string_view name, std::span<const std::string> candidates);

/// A mistake in the pipeline, its input or its surroundings. Thrown by a step, it fails the
/// frames being processed. Our own bugs throw std::logic_error instead.
class Error : public std::runtime_error {
 public:
  explicit Error(Diagnostic diagnostic);
  Error(std::string code, std::string message, std::string fix = {});
  const Diagnostic& diagnostic() const { return diagnostic_; }

 private:
  Diagnostic diagnostic_;
};

/// An Error that no later frame can escape, such as a full disk or a lost device. It ends the run.
class FatalError : public Error {
 public:
  using Error::Error;
};

}  // namespace framelane
