#include <algorithm>
#include <map>
#include <mutex>

#include "cuda/loaded_kernel.h"
#include "framelane/module.h"
#include "framelane/transfer.h"
#include "modules/vision/draw/cuda/program.h"
#include "modules/vision/draw/director.h"
#include "modules/vision/draw/kernel/job.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::draw {
namespace {

constexpr int kMaxBatch = 16;

class Kernels {
 public:
  /// Safe to capture. `jobs` is on the device.
  void enqueue(cudaStream_t stream, const Job* jobs, int job_count, int most_tiles) const {
    const Launch listing{jobs, kListingBlocks};
    cuda::LoadedModule::launch(list_, stream, job_count * kListingBlocks, kThreads, &listing);
    const Launch painting{jobs, most_tiles};
    cuda::LoadedModule::launch(paint_, stream, job_count * most_tiles, kThreads, &painting);
  }

 private:
  cuda::LoadedModule module_{program_source(), cuda::Arithmetic::Exact};
  CUfunction list_ = module_.find(kListKernel);
  CUfunction paint_ = module_.find(kPaintKernel);
};

const Kernels& loaded_kernels() {
  static const Kernels kernels;
  return kernels;
}

/// Each atlas is uploaded by the first call that needs it. Thread-safe.
class DeviceAtlases {
 public:
  /// Valid for the work that is queued next on the context's stream.
  Lettering lettering(const Atlas& atlas, StepContext& context) {
    const std::lock_guard lock(mutex_);
    std::shared_ptr<Buffer>& copy = copies_[&atlas];
    if (!copy) {
      copy = upload(atlas.bytes, context);
    } else if (!copy->ready()->is_done()) {
      context.stream().wait(*copy->ready());
    }
    context.retain(copy);
    return atlas.at(copy->data());
  }

 private:
  static std::shared_ptr<Buffer> upload(const std::vector<uint8_t>& bytes, StepContext& context) {
    const auto staged = context.device().pool(MemoryType::HostPinned).allocate(bytes.size());
    auto copy = context.device().pool(MemoryType::CudaDevice).allocate(bytes.size());
    std::ranges::copy(bytes, staged->data());
    const auto size = std::ssize(bytes);
    context.stream().copy({{copy->data(), size}, {staged->data(), size}, bytes.size()});
    context.retain(staged);
    copy->set_ready(context.stream().record());
    return copy;
  }

  std::mutex mutex_;
  std::map<const Atlas*, std::shared_ptr<Buffer>> copies_;
};

class DrawStep final : public Step {
 public:
  explicit DrawStep(const StepSetup& setup) : director_(setup) {}

  StepTraits traits() const override { return {.max_batch = kMaxBatch}; }

  void process_batch(std::span<Frame> frames, StepContext& context) override {
    std::vector<Job> jobs;
    for (const Frame& frame : frames) {
      try {
        context.emit(prepare(*frame, jobs, context));
      } catch (...) {
        context.fail(frame->info, diagnose_current_exception());
      }
    }
    if (!jobs.empty()) run(jobs, context);
  }

 private:
  /// Queues the picture's copy, adds its job, and returns the frame that will result.
  Frame prepare(const FrameData& frame, std::vector<Job>& jobs, StepContext& context) {
    auto [original, scene, atlas] = director_.plan(frame);
    if (scene.records.room == 0) return picture_frame(frame, original);
    if (atlas != nullptr) scene.lettering = atlases_.lettering(*atlas, context);
    Payload picture = copy_payload(original, MemoryType::CudaDevice, context);
    const int64_t slots = int64_t{scene.records.room} * scene.slots();
    const Payload list = context.allocate(
        TensorFormat{ElementType::U8, {slots, int64_t{sizeof(Primitive)}}}, MemoryType::CudaDevice);
    jobs.push_back(
        {scene, canvas_of(picture.image()), reinterpret_cast<Primitive*>(list.planes[0].data)});
    return picture_frame(frame, std::move(picture));
  }

  void run(std::span<const Job> jobs, StepContext& context) {
    const int job_count = static_cast<int>(jobs.size());
    int most_tiles = 0;
    for (const Job& job : jobs) most_tiles = std::max(most_tiles, tile_count(job.canvas));
    const auto* bytes = reinterpret_cast<const uint8_t*>(jobs.data());
    context.launch({.parameters = {bytes, bytes + jobs.size_bytes()},
                    .shape = {jobs.size(), static_cast<uint64_t>(most_tiles)},
                    .enqueue = [=, this](void* stream, const uint8_t* parameters) {
                      kernels_.enqueue(static_cast<cudaStream_t>(stream),
                                       reinterpret_cast<const Job*>(parameters), job_count,
                                       most_tiles);
                    }});
    context.count(Counter::KernelLaunches, 2);
  }

  Director director_;
  const Kernels& kernels_ = loaded_kernels();
  DeviceAtlases atlases_;
};

const Registration kDraw([](Registry& registry) {
  registry.add_cuda("Draw", [](const StepSetup& setup) {
    return make_stages(std::make_unique<DrawStep>(setup));
  });
});

}  // namespace
}  // namespace framelane::draw
