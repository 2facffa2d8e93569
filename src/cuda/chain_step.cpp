#include "cuda/chain_step.h"

#include <algorithm>
#include <bit>

#include "cuda/loaded_kernel.h"
#include "cuda/object_pool.h"
#include "cuda/replay_block.h"
#include "framelane/transfer.h"
#include "fuse/kernel/tiles.h"
#include "fuse/program.h"

namespace framelane::cuda {
namespace {

constexpr int kMaxBatch = 32;
constexpr size_t kMostPrograms = 256;
/// Taller tiles repeat less of a stencil's halo, but a launch needs enough to fill the device.
constexpr int kTilesPerMultiprocessor = 16;

struct LoadedProgram {
  fuse::Program program;
  std::vector<const LoadedKernel*> kernels;
};

/// A frame's program, and the images that it runs on.
struct FrameWork {
  std::shared_ptr<const LoadedProgram> loaded;
  std::vector<ImageView> images;
};

/// The frames that run the same kernel at the same place in their programs.
struct Launch {
  const LoadedKernel* kernel = nullptr;
  size_t position = 0;
  std::vector<const FrameWork*> frames;
  int tile_rows = 0;
  int blocks_per_job = 0;
  int job_slots = 0;
  size_t offset = 0;

  const fuse::Kernel& kernel_of(const FrameWork* frame) const {
    return frame->loaded->program.kernels[position];
  }
  size_t job_size() const { return kernel_of(frames.front()).job.size(); }
};

/// Rounds up by less than an eighth, to one of few values, so that graphs can be reused.
int rounded_for_reuse(int count) {
  const int step = std::max(1, static_cast<int>(std::bit_floor(static_cast<unsigned>(count))) / 8);
  return (count + step - 1) / step * step;
}

void choose_grid(Launch& launch) {
  const int64_t wanted = int64_t{device_facts().multiprocessors} * kTilesPerMultiprocessor;
  for (launch.tile_rows = kernel::kMostTileRows;; launch.tile_rows /= 2) {
    int64_t total = 0;
    for (const FrameWork* frame : launch.frames) {
      total += launch.kernel_of(frame).tile_count(launch.tile_rows);
    }
    if (total >= wanted || launch.tile_rows == kernel::kBandRows) break;
  }
  int most_tiles = 0;
  for (const FrameWork* frame : launch.frames) {
    most_tiles = std::max(most_tiles, launch.kernel_of(frame).tile_count(launch.tile_rows));
  }
  const int jobs = static_cast<int>(launch.frames.size());
  launch.blocks_per_job = rounded_for_reuse(most_tiles);
  launch.job_slots = jobs <= 2 ? jobs : (jobs + 3) / 4 * 4;
}

std::vector<Launch> plan_launches(const std::vector<FrameWork>& work) {
  std::vector<Launch> launches;
  for (const FrameWork& frame : work) {
    for (size_t position = 0; position < frame.loaded->kernels.size(); ++position) {
      const LoadedKernel* kernel = frame.loaded->kernels[position];
      auto launch = std::ranges::find_if(launches, [&](const Launch& candidate) {
        return candidate.kernel == kernel && candidate.position == position;
      });
      if (launch == launches.end()) launch = launches.insert(launch, {kernel, position});
      launch->frames.push_back(&frame);
    }
  }
  std::ranges::stable_sort(launches, {}, &Launch::position);
  for (Launch& launch : launches) choose_grid(launch);
  return launches;
}

bool is_aligned_for_loads(const ImageView& image) {
  const size_t alignment = fuse::load_alignment(image.format.pixels);
  return std::ranges::all_of(image.planes, [&](const Plane& plane) {
    return (reinterpret_cast<size_t>(plane.data) | plane.stride) % alignment == 0;
  });
}

class ChainStep final : public Step {
 public:
  ChainStep(ImageChain chain, bool replay) : chain_(std::move(chain)), replay_(replay) {}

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
    if (!work.empty()) enqueue(plan_launches(work), context);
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
    auto loaded = std::make_shared<LoadedProgram>();
    loaded->program = fuse::make_program(format, chain_.specialise(format));
    for (const fuse::Kernel& kernel : loaded->program.kernels) {
      loaded->kernels.push_back(&LoadedKernel::get(kernel.source));
    }
    const std::lock_guard lock(mutex_);
    if (programs_.size() == kMostPrograms) programs_.erase(programs_.begin());
    return programs_.emplace_back(std::move(loaded));
  }

  /// Allocates a frame's images, adds its work, and returns the frame that will result.
  Frame prepare(const Frame& frame, std::vector<FrameWork>& work, StepContext& context) {
    ImageView input = frame->payload.image();
    auto loaded = program_for(input.format);
    const fuse::Program& program = loaded->program;
    if (program.kernels.empty()) return frame;
    if (!is_aligned_for_loads(input)) {
      input = copy_payload(frame->payload, MemoryType::CudaDevice, context).image();
    }
    std::vector<ImageView> images{input};
    Payload result;
    for (size_t image = 1; image < program.images.size(); ++image) {
      Payload payload = context.allocate(program.images[image], MemoryType::CudaDevice);
      images.push_back(payload.image());
      if (image == program.result) result = std::move(payload);
    }
    work.push_back({std::move(loaded), std::move(images)});
    return with_payload(frame, std::move(result));
  }

  void enqueue(std::vector<Launch> launches, StepContext& context) {
    size_t size = 0;
    ReplayBlock::Shape shape;
    for (Launch& launch : launches) {
      launch.offset = size;
      size += (launch.job_size() * launch.job_slots + 15) / 16 * 16;
      shape.insert(shape.end(), {reinterpret_cast<uint64_t>(launch.kernel),
                                 static_cast<uint64_t>(launch.blocks_per_job),
                                 static_cast<uint64_t>(launch.job_slots)});
    }
    const std::shared_ptr<ReplayBlock> block = blocks_.borrow();
    context.retain(block);
    uint8_t* parameters = block->prepare(size, context.device()).data();
    for (const Launch& launch : launches) {
      uint8_t* job = parameters + launch.offset;
      for (const FrameWork* frame : launch.frames) {
        launch.kernel_of(frame).write_job(frame->images, launch.tile_rows, job);
        job += launch.job_size();
      }
    }
    const auto launch_all = [&](cudaStream_t stream, const uint8_t* jobs) {
      for (const Launch& launch : launches) {
        launch.kernel->launch(stream, launch.blocks_per_job, launch.job_slots,
                              jobs + launch.offset);
      }
    };
    block->run(std::move(shape), launch_all, replay_, context);
    context.count(Counter::KernelLaunches, launches.size());
  }

  ImageChain chain_;
  const bool replay_;
  std::mutex mutex_;
  std::vector<std::shared_ptr<const LoadedProgram>> programs_;
  ObjectPool<ReplayBlock> blocks_;
};

}  // namespace

std::unique_ptr<Step> make_chain_step(ImageChain chain, const Optimisations& optimisations) {
  return std::make_unique<ChainStep>(std::move(chain), optimisations.graphs);
}

}  // namespace framelane::cuda
