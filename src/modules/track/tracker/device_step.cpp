#include <bit>
#include <cstring>

#include "modules/track/tracker/steps.h"
#include "modules/track/tracker/streams.h"

namespace framelane::track {
namespace {

constexpr int kMaxBatch = 64;

/// Appends `job`, and links it behind the last one of its stream.
void add_job(std::vector<Job>& jobs, Job job) {
  job.leads = true;
  for (auto earlier = jobs.rbegin(); earlier != jobs.rend() && job.leads; ++earlier) {
    if (earlier->state != job.state) continue;
    earlier->next = static_cast<int>(jobs.size());
    job.leads = false;
  }
  jobs.push_back(job);
}

class DeviceStep final : public Step {
 public:
  DeviceStep(const StepSetup& setup, Launcher launcher)
      : streams_(setup, MemoryType::CudaDevice), launcher_(std::move(launcher)) {}

  StepTraits traits() const override {
    return {.kind = StepKind::PerStream, .max_batch = kMaxBatch};
  }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    streams_.report_overflow(context);
    std::vector<Job> jobs;
    jobs.reserve(frames.size());
    for (const Frame& frame : frames) {
      try {
        Prepared prepared = streams_.prepare(frame, context);
        add_job(jobs, prepared.job);
        context.retain(std::move(prepared.state));
        context.emit(std::move(prepared.result));
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
    if (!jobs.empty()) launch(jobs, context);
  }

  void on_event(const Event& event, StepContext& /*context*/) override { streams_.handle(event); }

  /// The last launches may still overflow. The run cannot end before they do.
  void finish(StepContext& context) override {
    if (streams_.may_yet_overflow()) context.stream().record()->wait();
    streams_.report_overflow(context);
  }

 private:
  /// The spare jobs are zeroed, so they lead nothing.
  void launch(const std::vector<Job>& jobs, StepContext& context) const {
    const auto blocks = static_cast<int>(std::bit_ceil(jobs.size()));
    ReplayableWork work{.parameters = std::vector<uint8_t>(sizeof(Settings) + blocks * sizeof(Job)),
                        .shape = {static_cast<uint64_t>(blocks)},
                        .enqueue = [this, blocks](void* stream, uint8_t* parameters) {
                          launcher_(stream, parameters, blocks);
                        }};
    std::memcpy(work.parameters.data(), &streams_.settings(), sizeof(Settings));
    std::memcpy(work.parameters.data() + sizeof(Settings), jobs.data(), jobs.size() * sizeof(Job));
    context.launch(std::move(work));
    context.count(Counter::KernelLaunches, 1);
  }

  Streams streams_;
  const Launcher launcher_;
};

}  // namespace

std::unique_ptr<Step> make_device_step(const StepSetup& setup, Launcher launcher) {
  return std::make_unique<DeviceStep>(setup, std::move(launcher));
}

}  // namespace framelane::track
