#pragma once

#include <deque>
#include <map>
#include <set>

#include "framelane/pipeline.h"
#include "run/monitor.h"
#include "run/node.h"

namespace framelane::run {

/// A plan's steps, started and wired together. Producers come before their consumers.
struct Network {
  std::deque<Node> nodes;
  std::deque<Queue> queues;
};

/// What the host program has arranged before the run, by plan step.
struct Hookups {
  std::map<size_t, std::shared_ptr<FramePort>> ports;
  std::set<size_t> timed_steps;               ///< Those with a control that waits for a frame.
  std::shared_ptr<InputSelection> selection;  ///< For the only source; null if it reads all.
};

/// `options` has its threads, streams and registry filled in. Throws Error, naming the step that
/// could not start.
Network build_network(const Plan& plan, const RunOptions& options, Device* device, Monitor& monitor,
                      const Hookups& hookups);

}  // namespace framelane::run
