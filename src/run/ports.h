#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "framelane/plan.h"

namespace framelane::run {

class Monitor;

/// The ports between a pipeline and its host program. Thread-safe.
class Ports {
 public:
  using ByStep = std::map<size_t, std::shared_ptr<FramePort>>;

  explicit Ports(const Plan& plan) : plan_(plan) {}
  ~Ports() { close_all(); }
  Ports(const Ports&) = delete;
  Ports& operator=(const Ports&) = delete;

  /// Throws Error for a module with no port, or one that is first asked for after hand_over().
  std::shared_ptr<FramePort> claim(const std::string& module_id);
  /// A port for each step that has one. Those that nobody claimed are closed, with a warning.
  ByStep hand_over(Monitor& monitor);
  void close_all();

 private:
  const Plan& plan_;
  std::mutex mutex_;
  ByStep claimed_;
  bool handed_over_ = false;
};

}  // namespace framelane::run
