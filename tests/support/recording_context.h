#pragma once

#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "framelane/step.h"

namespace framelane::testing {

/// Lets a test call a CPU step directly, and keeps what the step sent.
class RecordingContext : public StepContext {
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
  Payload allocate(Format format, MemoryType /*memory*/) override {
    return Payload::allocate(std::move(format), host_pool());
  }
  void count(Counter counter, uint64_t amount) override { count_named(to_string(counter), amount); }
  void count_named(std::string_view name, uint64_t amount) override {
    counts[std::string(name)] += amount;
  }
  int input_pin() const override { return 0; }
  bool stop_requested() const override { return false; }

  void refuse(Frame /*frame*/) override { no_device(); }
  Device& device() override { no_device(); }
  DeviceStream& stream() override { no_device(); }
  void launch(ReplayableWork /*work*/) override { no_device(); }
  void retain(std::shared_ptr<const void> /*object*/) override { no_device(); }
  void resume_when_done(std::function<void(StepContext&)> /*resume*/) override { no_device(); }

 private:
  [[noreturn]] static void no_device() { throw std::logic_error("a CPU step used the device"); }
};

}  // namespace framelane::testing
