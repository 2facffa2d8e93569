#pragma once

#include <deque>

#include "framelane/pipeline.h"
#include "run/monitor.h"
#include "run/node.h"

namespace framelane::run {

/// A plan's steps, started and wired together. Producers come before their consumers.
struct Network {
  std::deque<Node> nodes;
  std::deque<Queue> queues;
};

/// `options` has its threads, streams and registry filled in. Throws Error, naming the step that
/// could not start.
Network build_network(const Plan& plan, const RunOptions& options, Device* device,
                      Monitor& monitor);

}  // namespace framelane::run
