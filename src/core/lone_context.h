#pragma once

#include <stdexcept>
#include <utility>

#include "framelane/step.h"

namespace framelane {

/// For calling a CPU step outside a run. A subclass says what becomes of frames and failures;
/// events, reports and counts are dropped unless it takes them too.
class LoneContext : public StepContext {
 public:
  void emit_event(Event /*event*/) override {}
  void report(Diagnostic /*diagnostic*/) override {}
  void count(Counter /*counter*/, uint64_t /*amount*/) override {}
  void count_named(std::string_view /*name*/, uint64_t /*amount*/) override {}

  Payload allocate(Format format, MemoryType /*memory*/) override {
    return Payload::allocate(std::move(format), host_pool());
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

}  // namespace framelane
