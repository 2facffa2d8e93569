#include "cuda/fused_batch.h"
#include "framelane/module.h"
#include "modules/tensor/parts/recent.h"
#include "modules/tensor/preprocess/fused_program.h"

namespace framelane::tensor {
namespace {

constexpr int kMaxBatch = 32;

class CudaPreprocessStep final : public Step {
 public:
  explicit CudaPreprocessStep(const StepSetup& setup)
      : preparation_(setup.properties, followers_of(setup)) {}

  StepTraits traits() const override { return {.max_batch = kMaxBatch}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    std::vector<cuda::FrameWork> work;
    for (const Frame& frame : frames) {
      try {
        context.emit(prepare(frame, work, context));
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
    cuda::launch_fused(work, context);
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    preparation_.reconfigure(properties);
    ways_.clear();
  }

 private:
  /// For pictures of one format.
  struct Way {
    Fitting fitting;
    std::shared_ptr<const cuda::LoadedProgram> program;
  };

  Way way_for(const ImageFormat& format) const {
    const Fitting fitting = preparation_.fit(format);
    return {fitting, std::make_shared<cuda::LoadedProgram>(
                         make_fused_program(preparation_, format, fitting))};
  }

  /// Allocates a frame's tensor, adds its work, and returns the frame that will result.
  Frame prepare(const Frame& frame, std::vector<cuda::FrameWork>& work, StepContext& context) {
    const ImageFormat format = frame->payload.image().format;
    const auto way = ways_.get(format, [&] { return way_for(format); });
    Payload content = context.allocate(preparation_.route().format, MemoryType::CudaDevice);
    const ImageView tensor{.planes = {content.planes[0]}};
    work.push_back({way->program, {cuda::aligned_for_loads(frame->payload, context), tensor}});
    return preparation_.result(frame, std::move(content), way->fitting);
  }

  Preparation preparation_;
  Recent<ImageFormat, Way> ways_;
};

const Registration kPreprocess([](Registry& registry) {
  registry.add_cuda("Preprocess", [](const StepSetup& setup) {
    return make_stages(std::make_unique<CudaPreprocessStep>(setup));
  });
});

}  // namespace
}  // namespace framelane::tensor
