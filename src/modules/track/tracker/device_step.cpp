#include <algorithm>
#include <bit>
#include <cstring>
#include <memory>

#include "modules/track/tracker/steps.h"
#include "modules/track/tracker/streams.h"

namespace framelane::track {
namespace {

constexpr int kMaxBatch = 64;

/// A frame with its job, or with the reason that it has none.
struct Entry {
  const FrameData* input;
  Prepared prepared;
  std::unique_ptr<Diagnostic> failure;
};

/// In order, each linked behind the one before it of its stream.
std::vector<Job> linked_jobs(std::span<const Entry> entries) {
  std::vector<Job> jobs;
  jobs.reserve(entries.size());
  for (const Entry& entry : entries) {
    if (entry.failure) continue;
    Job job = entry.prepared.job;
    const auto earlier = std::ranges::find(jobs.rbegin(), jobs.rend(), job.state, &Job::state);
    job.leads = earlier == jobs.rend();
    if (!job.leads) earlier->next = static_cast<int>(jobs.size());
    jobs.push_back(job);
  }
  return jobs;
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
    std::vector<Entry> entries;
    entries.reserve(frames.size());
    for (const Frame& frame : frames) {
      try {
        Prepared prepared = streams_.prepare(frame, context);
        context.retain(std::move(prepared.state));
        entries.push_back({frame.get(), std::move(prepared)});
      } catch (...) {
        entries.push_back(
            {frame.get(), {}, std::make_unique<Diagnostic>(diagnose_current_exception())});
      }
    }
    // Outside a shared graph the kernel starts here, and runs while the frames are made.
    if (const std::vector<Job> jobs = linked_jobs(entries); !jobs.empty()) launch(jobs, context);
    for (auto& [input, prepared, failure] : entries) {
      failure ? context.fail(input->info, *failure)
              : context.emit(std::move(prepared).result(*input));
    }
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
    try {
      context.launch(std::move(work));
    } catch (...) {
      // A stream that was to start would be left with a state that nothing has written.
      throw FatalError(diagnose_current_exception());
    }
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
