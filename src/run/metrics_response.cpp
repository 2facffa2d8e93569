#include "run/metrics_response.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"

namespace framelane::run {
namespace {

std::string response(std::string_view status, std::string_view body, bool sends_body = true) {
  return fmt::format(
      "HTTP/1.1 {}\r\nContent-Type: text/plain; version=0.0.4; charset=utf-8\r\n"
      "Content-Length: {}\r\nAllow: GET, HEAD\r\nConnection: close\r\n\r\n{}",
      status, body.size(), sends_body ? body : "");
}

}  // namespace

std::string response_to(std::string_view request, const std::function<std::string()>& page) {
  const size_t end = std::min(request.find("\n\r\n"), request.find("\n\n"));
  if (std::min(end, request.size()) > kLongestRequest) {
    return response("431 Request Header Fields Too Large", "The request is over 16 KiB.\n");
  }
  if (end == std::string_view::npos) return {};
  const auto words = split_list(request.substr(0, request.find('\n')), " ");
  if (words.size() != 3 || !words[2].starts_with("HTTP/1.")) {
    return response("400 Bad Request", "Expected: GET /metrics HTTP/1.1\n");
  }
  const bool is_get = words[0] == "GET";
  if (!is_get && words[0] != "HEAD") return response("405 Method Not Allowed", "Use GET.\n");
  if (words[1].substr(0, words[1].find('?')) != "/metrics") {
    return response("404 Not Found", "The metrics are at /metrics.\n", is_get);
  }
  return response("200 OK", page(), is_get);
}

}  // namespace framelane::run
