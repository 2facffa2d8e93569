#include "modules/video/live/network_address.h"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <optional>

#include "core/number_text.h"
#include "core/passwords.h"
#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane::video {
namespace {

constexpr size_t kNone = std::string::npos;
constexpr std::string_view kSchemeEnd = "://";
/// FFmpeg would cut longer ones short, without a word.
constexpr size_t kLongestCredentials = 127;
constexpr size_t kLongestLocation = 1000;
constexpr size_t kLongestName = 120;

bool is_alphanumeric(unsigned char letter) { return letter < 0x80 && std::isalnum(letter) != 0; }
bool is_blank_or_control(unsigned char letter) { return letter <= ' ' || letter == 0x7F; }

/// A `%` that starts no escape stands for itself.
std::string decoded(std::string_view text) {
  std::string result;
  for (size_t at = 0; at < text.size(); ++at) {
    const bool may_escape = text[at] == '%' && at + 2 < text.size();
    const auto byte = may_escape ? to_number<uint8_t>(text.substr(at + 1, 2), 16) : std::nullopt;
    result += byte ? static_cast<char>(*byte) : text[at];
    at += byte ? 2 : 0;
  }
  return result;
}

std::string encoded(std::string_view text, std::string_view reserved) {
  std::string result;
  for (const char letter : text) {
    const bool escapes = is_blank_or_control(letter) || reserved.find(letter) != kNone;
    result += escapes ? fmt::format("%{:02X}", static_cast<uint8_t>(letter)) : std::string{letter};
  }
  return result;
}

std::string_view authority_of(std::string_view location) {
  return location.substr(0, location.find_first_of("/?#"));
}

/// Whether it is a name or an address, perhaps with a port.
bool is_host(std::string_view authority) {
  const size_t colon = authority.ends_with(']') ? kNone : authority.rfind(':');
  if (colon != kNone && !to_number<uint16_t>(authority.substr(colon + 1))) return false;
  const std::string_view host = authority.substr(0, colon);
  const std::string_view marks = host.starts_with('[') && host.ends_with(']') ? "[]:.%" : ".-_";
  return !host.empty() && std::ranges::all_of(host, [&](char letter) {
    return is_alphanumeric(letter) || marks.find(letter) != kNone;
  });
}

/// People leave `@` and `/` in passwords unescaped. So the host follows the last `@`, unless an
/// earlier part is plainly one, which leaves that `@` to the path.
size_t start_of_host(std::string_view rest) {
  size_t start = 0;
  for (size_t at = rest.find('@'); at != kNone; at = rest.find('@', start)) {
    const std::string_view authority = authority_of(rest.substr(start));
    const std::string_view host = authority.substr(0, authority.rfind(':'));
    const bool is_plain = host.find_first_of(".[") != kNone || host == "localhost";
    if (is_plain && is_host(authority)) break;
    start = at + 1;
  }
  return start;
}

/// The text is never quoted: where it is malformed, nothing tells which part is the password.
Error bad_address(std::string_view problem) {
  return {"E671", fmt::format("the address {}", problem),
          "Write it as rtsp://HOST:PORT/PATH. The port is optional, and credentials may stand "
          "before the host."};
}

}  // namespace

std::string scheme_of(const std::string& text) {
  const size_t end = text.find(kSchemeEnd);
  if (end == kNone) return {};
  const std::string scheme = lower_case(std::string_view(text).substr(0, end));
  return std::ranges::all_of(scheme, is_alphanumeric) ? scheme : std::string();
}

NetworkAddress::NetworkAddress(const std::string& url, const std::string& user,
                               const std::string& password)
    : scheme_(scheme_of(url)) {
  if (scheme_.empty()) throw bad_address("does not start with a scheme such as rtsp://");
  const std::string_view rest = trimmed(url).substr(scheme_.size() + kSchemeEnd.size());
  const size_t host = start_of_host(rest);
  location_ = encoded(rest.substr(host), "");
  // Listening protocols take `udp://:1234` for every address of this machine.
  const bool may_lack_host = !is_rtsp() && location_.starts_with(':');
  if (!is_host(std::string(may_lack_host ? "any" : "").append(authority_of(location_)))) {
    throw bad_address("has no host, or a port that is not a number up to 65535");
  }
  if (location_.size() > kLongestLocation) {
    throw bad_address(fmt::format("is longer than the limit of {} bytes", kLongestLocation));
  }

  const std::string_view given = rest.substr(0, host > 0 ? host - 1 : 0);
  const size_t colon = std::min(given.find(':'), given.size());
  const std::string name = user.empty() ? decoded(given.substr(0, colon)) : user;
  const std::string secret =
      password.empty() ? decoded(given.substr(std::min(colon + 1, given.size()))) : password;
  if (name.find(':') != kNone) throw bad_address("has a colon in its user name");
  if (!name.empty() || !secret.empty()) credentials_ = encoded(name + ":" + secret, "%/?#");
  if (credentials_.size() > kLongestCredentials) {
    throw Error("E671",
                fmt::format("the user name and password take {} bytes; expected at most {}",
                            credentials_.size(), kLongestCredentials),
                "Use a shorter password. A space and each of %/?# count as three bytes.");
  }
}

std::string NetworkAddress::with_credentials() const {
  return fmt::format("{}://{}{}{}", scheme_, credentials_, has_credentials() ? "@" : "", location_);
}

std::string NetworkAddress::shown() const {
  return without_passwords(fmt::format("{}://{}", scheme_, location_));
}

Source NetworkAddress::as_source() const {
  const std::string path = shown();
  std::string name;
  for (const char letter : path.substr(scheme_.size() + kSchemeEnd.size(), kLongestName)) {
    if (is_alphanumeric(letter) || letter == '.' || letter == '-') {
      name += letter;
    } else if (!name.empty() && !name.ends_with('_')) {
      name += '_';
    }
  }
  if (name.ends_with('_')) name.pop_back();
  return {.path = path, .name = name};
}

}  // namespace framelane::video
