// What receiving and sending a live stream have in common: when to give up, and when to try again.
#pragma once

#include <functional>
#include <optional>
#include <string_view>

#include "modules/video/live/live_thread.h"
#include "modules/video/live/network_address.h"

namespace framelane::video {

struct LinkPolicy {
  LiveClock::duration timeout = std::chrono::seconds(10);
  int64_t attempts = -1;  ///< In a row, after a loss. Negative for no limit.
  LiveClock::duration longest_delay = std::chrono::seconds(10);
  bool waits_for_server = false;

  /// The pause after this many failures in a row, from one.
  LiveClock::duration delay_after(int64_t failures) const;
};

/// What link_policy() and live_limits() read.
std::vector<PropertySpec> link_properties();
LinkPolicy link_policy(const Properties& properties);

/// `userName` and `password`.
std::vector<PropertySpec> credential_properties();
/// The address in the property `key`, with those credentials. Throws Error unless it is RTSP's.
NetworkAddress rtsp_address(const Properties& properties, const std::string& key);

/// One thread's connection to a server, through all its losses. It does no networking itself.
class Link {
 public:
  Link(NetworkAddress address, const LinkPolicy& policy, LiveThread& thread);

  /// For FFmpeg.
  std::string url() const { return address_.with_credentials(); }
  Options options(bool tcp) const;
  /// Says yes when the time is up, or the thread is to stop.
  std::function<bool()> watchdog();

  /// Starts the time-out anew.
  void expect_progress(LiveClock::duration extra = {});
  bool is_overdue() const { return LiveClock::now() > deadline_; }
  /// Gives a moment to end the session, also while stopping: a camera has only a few.
  void expect_goodbye();
  /// Call when the stream flows.
  void note_success();
  /// Call with what ended a session or an attempt, before closing it. Returns how long to pause
  /// before the next attempt. Throws Error if there is to be none.
  LiveClock::duration note_failure(const std::string& message);
  /// Throws Error if there were attempts, and all have failed.
  void check_ever_succeeded() const;

 private:
  struct Failure {
    std::string reason;
    std::string fix;
    bool is_denial = false;
  };

  Failure diagnose(const std::string& message) const;
  Error cannot_connect() const;
  void warn(const char* code, std::string message);

  const NetworkAddress address_;
  const LinkPolicy policy_;
  LiveThread& thread_;
  LiveClock::time_point deadline_;
  bool is_saying_goodbye_ = false;
  bool has_succeeded_ = false;
  int64_t failures_ = 0;  // In a row.
  Failure last_failure_;
};

}  // namespace framelane::video
