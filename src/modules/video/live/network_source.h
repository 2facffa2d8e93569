#pragma once

#include <memory>
#include <string>

#include "framelane/schema.h"

namespace framelane::video {

struct NetworkSourceOptions {
  std::string url;       ///< May hold the credentials.
  std::string user;      ///< Takes the place of the URL's.
  std::string password;  ///< Likewise.
  bool tcp = true;
  bool sound = true;
  bool autorotate = true;
  int every = 1;
};

/// Whether `path` names a live stream, such as `rtsp://...`, and not a file.
bool is_live_url(const std::string& path);

/// The properties that every module which receives a live stream has: time-out, reconnection and
/// buffer. make_network_source() reads them from its `setup`.
std::vector<PropertySpec> network_source_properties();

/// A source of one stream's packets, with wall-clock times.
std::unique_ptr<Step> make_network_source(NetworkSourceOptions options, const StepSetup& setup);

}  // namespace framelane::video
