#include "cuda/chain_step.h"

#include <mutex>

#include "cuda/fused_batch.h"

namespace framelane::cuda {
namespace {

constexpr int kMaxBatch = 32;
constexpr size_t kMostPrograms = 256;

class ChainStep final : public Step {
 public:
  explicit ChainStep(ImageChain chain) : chain_(std::move(chain)) {}

  StepTraits traits() const override { return {.max_batch = kMaxBatch}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    std::vector<FrameWork> work;
    for (const Frame& frame : frames) {
      try {
        context.emit(prepare(frame, work, context));
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
    launch_fused(work, context);
  }

  void reconfigure(std::string_view module_id, const Properties& properties) override {
    chain_.reconfigure(module_id, properties);
    programs_.clear();
  }

 private:
  std::shared_ptr<const LoadedProgram> program_for(const ImageFormat& format) {
    {
      const std::lock_guard lock(mutex_);
      for (const auto& known : programs_) {
        if (known->program.images.front() == format) return known;
      }
    }
    auto loaded =
        std::make_shared<LoadedProgram>(fuse::make_program(format, chain_.specialise(format)));
    const std::lock_guard lock(mutex_);
    if (programs_.size() == kMostPrograms) programs_.erase(programs_.begin());
    return programs_.emplace_back(std::move(loaded));
  }

  /// Allocates a frame's images, adds its work, and returns the frame that will result.
  Frame prepare(const Frame& frame, std::vector<FrameWork>& work, StepContext& context) {
    auto loaded = program_for(frame->payload.image().format);
    const fuse::Program& program = loaded->program;
    if (program.kernels.empty()) return frame;
    std::vector<ImageView> images{aligned_for_loads(frame->payload, context)};
    Payload result;
    for (size_t image = 1; image < program.images.size(); ++image) {
      Payload payload = context.allocate(program.images[image], MemoryType::CudaDevice);
      images.push_back(payload.image());
      if (image == program.result) result = std::move(payload);
    }
    work.push_back({std::move(loaded), std::move(images)});
    return with_payload(frame, std::move(result));
  }

  ImageChain chain_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const LoadedProgram>> programs_;
};

}  // namespace

std::unique_ptr<Step> make_chain_step(ImageChain chain) {
  return std::make_unique<ChainStep>(std::move(chain));
}

}  // namespace framelane::cuda
