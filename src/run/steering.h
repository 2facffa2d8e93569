#pragma once

#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "run/node.h"

namespace framelane::run {

class Monitor;
class Scheduler;

/// A module, and the plan step that carries it out.
struct Target {
  size_t plan_step;
  const PlanModule* module;
};

/// The module with this id, or else all the parts of the composite that has it. Throws Error.
std::vector<Target> find_targets(const Plan& plan, const std::string& id);

/// Checks the changes and commands that Pipeline is given, and posts them. Thread-safe.
class Steering {
 public:
  using When = std::optional<uint64_t>;

  Steering(const Plan& plan, Scheduler& scheduler) : plan_(plan), scheduler_(scheduler) {}

  void set(const std::string& module_id, const Properties& changes, When at_frame);
  void send(const std::string& module_id, Command command, When at_frame);
  void stop_at(uint64_t frame);

  std::set<size_t> timed_steps();
  /// After the run: warns of what waited for a frame that never came.
  void report_unreached(Monitor& monitor);

 private:
  struct Waiting {
    size_t plan_step;
    When at_frame;
  };

  void post(size_t plan_step, Control control, When at_frame);
  void check_now(const std::vector<std::pair<Target, Properties>>& changes);

  const Plan& plan_;
  Scheduler& scheduler_;
  std::mutex mutex_;
  std::map<std::string, Properties> latest_properties_;  ///< By module id, once they change.
  std::map<uint64_t, Waiting> waiting_;                  ///< By the order of posting.
  uint64_t posted_ = 0;
};

}  // namespace framelane::run
