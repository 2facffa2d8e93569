#include "modules/track/tracker/kernel/entry.h"
#include "modules/track/tracker/steps.h"
#include "modules/track/tracker/streams.h"

namespace framelane::track {
namespace {

// Each is the whole step as one function, for one instruction set. Their results are the same.

[[gnu::flatten]] void track_portably(const Settings& settings, const Job& job) {
  track_frame(HostBlock{}, settings, job);
}

#ifdef __x86_64__
[[gnu::flatten, gnu::target("avx2")]] void track_with_avx2(const Settings& settings,
                                                           const Job& job) {
  track_frame(HostBlock{}, settings, job);
}
#endif

void track_on_cpu(const Settings& settings, const Job& job) {
#ifdef __x86_64__
  if (__builtin_cpu_supports("avx2")) return track_with_avx2(settings, job);
#endif
  track_portably(settings, job);
}

class CpuStep final : public Step {
 public:
  explicit CpuStep(const StepSetup& setup) : streams_(setup, MemoryType::Host) {}

  StepTraits traits() const override { return {.kind = StepKind::PerStream}; }

  void process(Frame frame, StepContext& context) override {
    Prepared prepared = streams_.prepare(frame, context);
    track_on_cpu(streams_.settings(), prepared.job);
    context.emit(std::move(prepared).result(*frame));
    streams_.report_overflow(context);
  }

  void on_event(const Event& event, StepContext& /*context*/) override { streams_.handle(event); }

 private:
  Streams streams_;
};

}  // namespace

std::unique_ptr<Step> make_cpu_step(const StepSetup& setup) {
  return std::make_unique<CpuStep>(setup);
}

}  // namespace framelane::track
