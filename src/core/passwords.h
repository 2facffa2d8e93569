#pragma once

#include <string>
#include <string_view>

#include "framelane/diagnostic.h"

namespace framelane {

/// Whether a key, such as `password` or `user_pwd`, says that its value is one.
bool names_password(std::string_view key);

/// `text` with `***` for the passwords of every URL in it: before the host, or as a parameter.
std::string without_passwords(std::string text);
Diagnostic without_passwords(Diagnostic diagnostic);

/// For quoting a piece of a pipeline, which may be malformed: hides also all after `password=`.
std::string safe_to_quote(std::string_view text);

}  // namespace framelane
