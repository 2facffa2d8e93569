#include "modules/video/live/link.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace framelane::video {
namespace {

constexpr std::chrono::milliseconds kFirstDelay{250};
constexpr std::chrono::milliseconds kGoodbyeTime{300};
constexpr int64_t kMostDoublings = 20;

double seconds_of(LiveClock::duration duration) {
  return std::chrono::duration<double>(duration).count();
}

/// Whether `message` has explain()'s words for `status`.
bool tells_of(const std::string& message, int status) {
  std::array<char, AV_ERROR_MAX_STRING_SIZE> meaning{};
  av_strerror(status, meaning.data(), meaning.size());
  return message.find(meaning.data()) != std::string::npos;
}

}  // namespace

LiveClock::duration LinkPolicy::delay_after(int64_t failures) const {
  const int64_t factor = int64_t{1} << std::min(failures - 1, kMostDoublings);
  return std::min<LiveClock::duration>(kFirstDelay * factor, longest_delay);
}

std::vector<PropertySpec> link_properties() {
  const LinkPolicy defaults;
  std::vector<PropertySpec> properties{
      {.name = "timeout",
       .type = PropertyType::Float,
       .default_value = seconds_of(defaults.timeout),
       .min = 0.1,
       .max = 1800,
       .help = "Seconds to wait for a server to answer, and for a live stream that has stalled."},
      {.name = "reconnect_attempts",
       .type = PropertyType::Int,
       .default_value = defaults.attempts,
       .min = -1,
       .help = "How many times in a row to try again when a live stream is lost; -1 is for ever."},
      {.name = "reconnect_max_delay",
       .type = PropertyType::Float,
       .default_value = seconds_of(defaults.longest_delay),
       .min = 0.05,
       .max = 3600,
       .help = "The pause between attempts starts at 0.25 seconds, and doubles up to this."},
      {.name = "wait_for_server",
       .type = PropertyType::Bool,
       .default_value = defaults.waits_for_server,
       .help = "Tries the first connection again too, unless the credentials are refused."}};
  std::ranges::move(live_buffer_properties(), std::back_inserter(properties));
  return properties;
}

LinkPolicy link_policy(const Properties& properties) {
  return {.timeout = from_seconds(properties.number("timeout")),
          .attempts = properties.integer("reconnect_attempts"),
          .longest_delay = from_seconds(properties.number("reconnect_max_delay")),
          .waits_for_server = properties.flag("wait_for_server")};
}

std::vector<PropertySpec> credential_properties() {
  return {{.name = "userName",
           .default_value = std::string(),
           .help = "Takes the place of the user name in the address."},
          {.name = "password",
           .default_value = std::string(),
           .help = "Takes the place of the password in the address. It needs no escapes."}};
}

NetworkAddress rtsp_address(const Properties& properties, const std::string& key) {
  const std::string& url = properties.text(key);
  NetworkAddress address(url, properties.text("userName"), properties.text("password"));
  if (address.is_rtsp()) return address;
  throw Error("E671", fmt::format("'{}' is {}://...; expected rtsp or rtsps", key, scheme_of(url)),
              "Give the address of an RTSP server. VideoReader reads other kinds of stream.");
}

Link::Link(NetworkAddress address, const LinkPolicy& policy, LiveThread& thread)
    : address_(std::move(address)), policy_(policy), thread_(thread) {
  thread_.count("reconnects", 0);
}

Options Link::options(bool tcp) const {
  // Other protocols give `timeout` other units, or take it as an order to listen.
  if (!address_.is_rtsp()) return {};
  const auto timeout = std::chrono::duration_cast<std::chrono::microseconds>(policy_.timeout);
  return {{"rtsp_transport", tcp ? "tcp" : "udp"}, {"timeout", std::to_string(timeout.count())}};
}

std::function<bool()> Link::watchdog() {
  return [this] { return is_overdue() || (thread_.stop_requested() && !is_saying_goodbye_); };
}

void Link::expect_progress(LiveClock::duration extra) {
  deadline_ = LiveClock::now() + policy_.timeout + extra;
  is_saying_goodbye_ = false;
}

void Link::expect_goodbye() {
  deadline_ = LiveClock::now() + kGoodbyeTime;
  is_saying_goodbye_ = true;
}

void Link::note_success() {
  if (failures_ > 0 && has_succeeded_) thread_.count("reconnects");
  if (failures_ > 0) warn("W675", "the stream is flowing now");
  failures_ = 0;
  has_succeeded_ = true;
}

LiveClock::duration Link::note_failure(const std::string& message) {
  last_failure_ = diagnose(message);
  if (!has_succeeded_ && (last_failure_.is_denial || !policy_.waits_for_server)) {
    throw cannot_connect();
  }
  if (failures_ == policy_.attempts) {
    throw Error({.code = "E673",
                 .location = {.path = address_.shown()},
                 .message = fmt::format("gave up after {} attempts to reconnect: {}", failures_,
                                        last_failure_.reason),
                 .fix = "Check the server and the network, or raise reconnect_attempts."});
  }
  failures_ += 1;
  if (failures_ == 1) warn("W674", last_failure_.reason + "; trying again");
  return policy_.delay_after(failures_);
}

void Link::check_ever_succeeded() const {
  if (!has_succeeded_ && failures_ > 0) throw cannot_connect();
}

Error Link::cannot_connect() const {
  return Error({.code = "E672",
                .location = {.path = address_.shown()},
                .message = "cannot connect: " + last_failure_.reason,
                .fix = last_failure_.fix});
}

Link::Failure Link::diagnose(const std::string& message) const {
  if (tells_of(message, AVERROR_HTTP_UNAUTHORIZED) || tells_of(message, AVERROR_HTTP_FORBIDDEN)) {
    return {address_.has_credentials() ? "the server refuses this user name and password"
                                       : "the server wants a user name and password",
            "Check the credentials, and that this user may use this path.", true};
  }
  if (tells_of(message, AVERROR_HTTP_NOT_FOUND)) {
    return {"the server has no stream at this path",
            "Check the path. To wait until the stream is there, set wait_for_server=true."};
  }
  if (is_overdue() || tells_of(message, AVERROR(ETIMEDOUT))) {
    return {fmt::format("timed out after {} s", seconds_of(policy_.timeout)),
            "Check the host and port, or raise timeout. If a firewall may stop UDP, use TCP."};
  }
  // What comes before is about files: "cannot open the video", say.
  const size_t colon = message.find(": ");
  return {colon == std::string::npos ? message : message.substr(colon + 2),
          "Check the address, and that the server runs. To wait for it, set wait_for_server=true."};
}

void Link::warn(const char* code, std::string message) {
  thread_.report({Severity::Warning, code, {.path = address_.shown()}, std::move(message)});
}

}  // namespace framelane::video
