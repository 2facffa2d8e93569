#include "core/passwords.h"

#include <algorithm>
#include <array>

#include "core/text.h"

namespace framelane {
namespace {

constexpr size_t kNone = std::string::npos;
constexpr std::string_view kMask = "***";
/// With one slash, since a URL that was taken for a path may have lost the other.
constexpr std::string_view kSchemeEnd = ":/";
constexpr size_t kLongestKey = 10;

bool follows_password_key(std::string_view text, size_t at) {
  const size_t length = std::min(at, kLongestKey);
  return names_password(text.substr(at - length, length));
}

/// `url` starts after the scheme, and may run on into other text.
std::string without_user_password(std::string url) {
  // People leave `/`, `@` and spaces in passwords unescaped, so all up to the last `@` is hidden.
  const size_t at = url.rfind('@');
  const size_t colon = url.find(':');
  if (at != kNone && colon < at) url.replace(colon + 1, at - colon - 1, kMask);
  return url;
}

std::string without_password_parameters(std::string_view url) {
  std::string result;
  for (size_t equals = url.find('='); equals != kNone; equals = url.find('=')) {
    const bool hides = follows_password_key(url, equals);
    result.append(url.substr(0, equals + 1)).append(hides ? kMask : "");
    url.remove_prefix(hides ? std::min(url.find_first_of("& \n", equals), url.size()) : equals + 1);
  }
  return result.append(url);
}

/// Where the scheme of the first URL in a later word ends.
size_t next_url(std::string_view text, size_t from) {
  return std::min(text.find("://", text.find_first_of(" \n", from)), text.size());
}

}  // namespace

bool names_password(std::string_view key) {
  constexpr std::array<std::string_view, 5> kEndings{"password", "passwd", "passphrase", "pwd",
                                                     "pass"};
  const std::string lowered = lower_case(key);
  return std::ranges::any_of(kEndings, [&](auto ending) { return lowered.ends_with(ending); });
}

std::string without_passwords(std::string text) {
  size_t scheme_end = text.find(kSchemeEnd);
  if (scheme_end == kNone) return text;
  std::string result = text.substr(0, scheme_end);
  while (scheme_end < text.size()) {
    const size_t start = scheme_end + kSchemeEnd.size();
    scheme_end = next_url(text, start);
    result.append(kSchemeEnd);
    result +=
        without_password_parameters(without_user_password(text.substr(start, scheme_end - start)));
  }
  return result;
}

Diagnostic without_passwords(Diagnostic diagnostic) {
  Location& location = diagnostic.location;
  for (std::string* text : {&location.path, &location.file, &diagnostic.message, &diagnostic.fix}) {
    *text = without_passwords(std::move(*text));
  }
  return diagnostic;
}

std::string safe_to_quote(std::string_view text) {
  std::string result = without_passwords(std::string(text));
  for (size_t at = result.find_first_of("=:"); at != kNone;
       at = result.find_first_of("=:", at + 1)) {
    const size_t key_end = result.find_last_not_of("\"' ", at > 0 ? at - 1 : 0) + 1;
    if (follows_password_key(result, key_end)) return result.erase(at + 1).append(kMask);
  }
  return result;
}

}  // namespace framelane
