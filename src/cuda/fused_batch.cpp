#include "cuda/fused_batch.h"

#include <algorithm>
#include <bit>

#include "framelane/transfer.h"
#include "fuse/kernel/tiles.h"

namespace framelane::cuda {
namespace {

/// The frames that run the same kernel at the same place in their programs.
struct Launch {
  const LoadedKernel* kernel = nullptr;
  size_t position = 0;
  std::vector<const FrameWork*> frames;
  int tile_rows = 0;
  int blocks_per_job = 0;
  int job_slots = 0;

  const fuse::Kernel& kernel_of(const FrameWork* frame) const {
    return frame->loaded->program.kernels[position];
  }
  size_t job_size() const { return kernel_of(frames.front()).job.size(); }
};

/// What is left of a Launch once its jobs are written.
struct Grid {
  const LoadedKernel* kernel = nullptr;
  int blocks_per_job = 0;
  int job_slots = 0;
  size_t offset = 0;  ///< Of its jobs among the parameters.
};

/// Taller tiles repeat less of a stencil's halo, but a launch needs enough to fill the device.
constexpr int kTilesPerMultiprocessor = 16;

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
  // By kernel too, so that the order of a batch's frames makes no new shape.
  std::ranges::sort(launches, {}, [](const Launch& launch) {
    return std::pair(launch.position, reinterpret_cast<uintptr_t>(launch.kernel));
  });
  for (Launch& launch : launches) choose_grid(launch);
  return launches;
}

/// Spare slots are zeroed, which leaves them empty.
Grid append_jobs(const Launch& launch, std::vector<uint8_t>& parameters) {
  const size_t offset = parameters.size();
  parameters.resize(offset + (launch.job_size() * launch.job_slots + 15) / 16 * 16);
  uint8_t* job = parameters.data() + offset;
  for (const FrameWork* frame : launch.frames) {
    launch.kernel_of(frame).write_job(frame->images, launch.tile_rows, job);
    job += launch.job_size();
  }
  return {launch.kernel, launch.blocks_per_job, launch.job_slots, offset};
}

bool is_aligned_for_loads(const ImageView& image) {
  const size_t alignment = fuse::load_alignment(image.format.pixels);
  return std::ranges::all_of(image.planes, [&](const Plane& plane) {
    return (reinterpret_cast<size_t>(plane.data) | plane.stride) % alignment == 0;
  });
}

}  // namespace

LoadedProgram::LoadedProgram(fuse::Program unloaded) : program(std::move(unloaded)) {
  for (const fuse::Kernel& kernel : program.kernels) {
    kernels.push_back(&LoadedKernel::get(kernel.source));
  }
}

ImageView aligned_for_loads(const Payload& payload, StepContext& context) {
  if (is_aligned_for_loads(payload.image())) return payload.image();
  return copy_payload(payload, MemoryType::CudaDevice, context).image();
}

void launch_fused(const std::vector<FrameWork>& work, StepContext& context) {
  ReplayableWork batch;
  std::vector<Grid> grids;
  for (const Launch& launch : plan_launches(work)) {
    grids.push_back(append_jobs(launch, batch.parameters));
    batch.shape.insert(batch.shape.end(), {reinterpret_cast<uint64_t>(launch.kernel),
                                           static_cast<uint64_t>(launch.blocks_per_job),
                                           static_cast<uint64_t>(launch.job_slots)});
  }
  if (grids.empty()) return;
  context.count(Counter::KernelLaunches, grids.size());
  batch.enqueue = [grids = std::move(grids)](void* stream, const uint8_t* parameters) {
    for (const Grid& grid : grids) {
      grid.kernel->launch(static_cast<cudaStream_t>(stream), grid.blocks_per_job, grid.job_slots,
                          parameters + grid.offset);
    }
  };
  context.launch(std::move(batch));
}

}  // namespace framelane::cuda
