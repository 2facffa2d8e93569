#pragma once

#include <string>

#include "framelane/frame.h"

namespace framelane::video {

/// In lower case; empty if `text` is no URL.
std::string scheme_of(const std::string& text);

/// A URL, with its credentials kept apart from what may be shown.
class NetworkAddress {
 public:
  /// In `url` the credentials may be percent-encoded or not. `user` and `password` are literal,
  /// and each takes the place of the URL's unless it is empty. Throws Error.
  explicit NetworkAddress(const std::string& url, const std::string& user = {},
                          const std::string& password = {});

  bool is_rtsp() const { return scheme_ == "rtsp" || scheme_ == "rtsps"; }
  bool has_credentials() const { return !credentials_.empty(); }
  /// For FFmpeg alone.
  std::string with_credentials() const;
  std::string shown() const;
  /// Its name is the host and the path, since the cameras of one make all have the same path.
  Source as_source() const;

 private:
  std::string scheme_;
  std::string credentials_;  // Percent-encoded.
  std::string location_;     // From the host on.
};

}  // namespace framelane::video
