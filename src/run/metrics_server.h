#pragma once

#include <chrono>
#include <functional>
#include <list>
#include <string>
#include <thread>

#include "core/descriptor.h"

namespace framelane::run {

/// Answers `GET /metrics` on 127.0.0.1. One thread serves all clients and never waits for any,
/// which a library with a thread for each connection could not promise.
class MetricsServer {
 public:
  /// Port zero takes any that is free. `page` runs on the server's thread. Throws Error.
  MetricsServer(int port, std::function<std::string()> page);
  ~MetricsServer();
  MetricsServer(const MetricsServer&) = delete;
  MetricsServer& operator=(const MetricsServer&) = delete;

  int port() const { return port_; }

 private:
  struct Client {
    Descriptor socket;
    std::chrono::steady_clock::time_point deadline;
    std::string request;
    std::string response;  ///< Empty until the request is whole.
    size_t sent = 0;

    bool is_sending() const { return sent < response.size(); }
  };

  void serve();
  void accept_client();
  // These return whether the connection goes on.
  bool receive_from(Client& client) const;
  static bool send_to(Client& client);

  const std::function<std::string()> page_;
  Descriptor listener_;
  Descriptor stop_signal_;
  int port_ = 0;
  std::list<Client> clients_;  ///< Oldest first.
  std::thread thread_;
};

}  // namespace framelane::run
