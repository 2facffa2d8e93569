#include <vector>

#include "cuda/loaded_kernel.h"
#include "framelane/module.h"
#include "modules/overlay/cuda/program.h"
#include "modules/overlay/kernel/blocks.h"
#include "modules/overlay/modules.h"

namespace framelane::overlay {
namespace {

struct Pass {
  CUfunction kernel;
  int blocks;
};

/// Each kernel's one parameter is the address of `job` on the device.
template <class Job>
void launch(const Job& job, const std::vector<Pass>& passes, StepContext& context) {
  const auto* bytes = reinterpret_cast<const uint8_t*>(&job);
  ReplayableWork work{.parameters = {bytes, bytes + sizeof job}};
  for (const Pass& pass : passes) {
    work.shape.push_back(reinterpret_cast<uintptr_t>(pass.kernel));
    work.shape.push_back(pass.blocks);
  }
  work.enqueue = [passes](void* stream, const uint8_t* parameters) {
    for (const Pass& pass : passes) {
      cuda::LoadedModule::launch(pass.kernel, static_cast<cudaStream_t>(stream), pass.blocks,
                                 draw::kThreads, &parameters);
    }
  };
  context.launch(std::move(work));
  context.count(Counter::KernelLaunches, passes.size());
}

/// Lasts until the call's work is done.
template <class T>
T* scratch(int64_t count, StepContext& context) {
  const TensorFormat bytes{ElementType::U8, {count, int64_t{sizeof(T)}}};
  return reinterpret_cast<T*>(context.allocate(bytes, MemoryType::CudaDevice).planes[0].data);
}

class CudaBackend final : public Backend {
 public:
  MemoryType memory() const override { return MemoryType::CudaDevice; }

  void draw(const Figures& figures, const draw::Canvas& canvas,
            StepContext& context) const override {
    auto* list = scratch<draw::Primitive>(int64_t{figures.room} * figures.slots(), context);
    launch(FiguresJob{figures, canvas, list}, {{list_, kBlocks}, {paint_, tile_count(canvas)}},
           context);
  }

  void stamp(const Stamp& stamp, StepContext& context) const override {
    launch(stamp, {{stamp_, kBlocks}}, context);
  }

  void count(const Census& census, StepContext& context) const override {
    launch(CensusJob{census, scratch<unsigned>(kBlocks * kLevels, context)},
           {{count_, kBlocks}, {sum_, 1}}, context);
  }

 private:
  cuda::LoadedModule module_{program_source(), cuda::Arithmetic::Exact};
  CUfunction list_ = module_.find("overlay_list");
  CUfunction paint_ = module_.find("overlay_paint");
  CUfunction stamp_ = module_.find("overlay_stamp");
  CUfunction count_ = module_.find("overlay_count");
  CUfunction sum_ = module_.find("overlay_sum");
};

const Backend& cuda_backend() {
  static const CudaBackend backend;
  return backend;
}

const Registration kOverlays([](Registry& registry) {
  for (const Module& module : all_modules()) {
    registry.add_cuda(module.schema.name, [create = module.create](const StepSetup& setup) {
      return create(setup, cuda_backend());
    });
  }
});

}  // namespace
}  // namespace framelane::overlay
