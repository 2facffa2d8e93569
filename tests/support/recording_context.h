#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/lone_context.h"

namespace framelane::testing {

/// Lets a test call a CPU step directly, and keeps what the step sent.
class RecordingContext : public LoneContext {
 public:
  std::vector<Frame> frames;
  std::vector<Event> events;
  Diagnostics failures;
  Diagnostics reports;
  std::map<std::string, uint64_t> counts;

  void emit_on(int /*pin*/, Frame frame) override { frames.push_back(std::move(frame)); }
  void emit_event(Event event) override { events.push_back(std::move(event)); }
  void fail(const FrameInfo& /*frame*/, Diagnostic diagnostic) override {
    failures.push_back(std::move(diagnostic));
  }
  void report(Diagnostic diagnostic) override { reports.push_back(std::move(diagnostic)); }
  void count(Counter counter, uint64_t amount) override { count_named(to_string(counter), amount); }
  void count_named(std::string_view name, uint64_t amount) override {
    counts[std::string(name)] += amount;
  }
};

}  // namespace framelane::testing
