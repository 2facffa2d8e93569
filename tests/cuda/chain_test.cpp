// Image operations on the GPU: fused, unfused, replayed and changed while they run.

#include <fmt/core.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <future>

#include "cuda/rig.h"
#include "fuse/random_chain.h"
#include "support/temp_folder.h"

namespace framelane::testing {
namespace {

using Chains = GpuTest;

constexpr const char* kMainJob = "Resize width=96 ! Blur size=5 ! Adjust contrast=1.2 brightness=9";
/// Three roundings, of which two meet a gain of 1.2; see random_chain.h.
constexpr double kThreeSteps = 4;

double largest_of_any_frame(const Outcome& a, const Outcome& b) {
  double largest = 0;
  for (size_t i = 0; i < a.frames.size(); ++i) {
    largest = std::max(largest, largest_difference(a.image(i), b.image(i)));
  }
  return largest;
}

int chain_count() {
  const char* given = std::getenv("FRAMELANE_TEST_CHAINS");
  return given != nullptr ? std::stoi(given) : 120;
}

struct Worst {
  double levels = 0;
  double share_of_tolerance = 0;
};

void check_random_chain(unsigned seed, Worst& worst) {
  const RandomChain chain = random_chain(seed, 5);
  SCOPED_TRACE(fmt::format("seed {}, from {}: {}", seed,
                           to_string(chain.inputs[0].image().format.pixels), chain.line));
  const auto run = [&](RunOptions options) {
    options.threads = 2;
    return run_between(chain.line, std::move(options), {{chain.inputs}});
  };
  const Outcome cpu = run(cpu_options());
  const Outcome fused = run(device_options());
  const Outcome unfused = run(device_options({.fusion = false}));
  EXPECT_EQ(fused.report.totals[Counter::RawUploads], on_gpu() ? chain.inputs.size() : 0);
  for (size_t i = 0; i < chain.inputs.size(); ++i) {
    const double differences[] = {largest_difference(fused.image(i), cpu.image(i)),
                                  largest_difference(unfused.image(i), cpu.image(i)),
                                  largest_difference(fused.image(i), unfused.image(i))};
    const double largest = std::ranges::max(differences);
    EXPECT_LE(largest, chain.tolerance)
        << fmt::format("{}: fused is {} from the CPU, unfused {}",
                       to_string(chain.inputs[i].image().format), differences[0], differences[1]);
    worst.levels = std::max(worst.levels, largest);
    if (largest == 0) continue;
    worst.share_of_tolerance = std::max(worst.share_of_tolerance, largest / chain.tolerance);
  }
}

TEST_F(Chains, RandomOnesAgreeFusedUnfusedAndOnTheCpu) {
  const int count = chain_count();
  std::atomic<int> next = 0;
  // Most of the time goes on compiling kernels.
  std::vector<std::future<Worst>> workers(std::min(available_cores(), 16));
  for (auto& worker : workers) {
    worker = std::async(std::launch::async, [&] {
      Worst worst;
      for (int seed = next++; seed < count; seed = next++) check_random_chain(seed, worst);
      return worst;
    });
  }
  Worst worst;
  for (auto& worker : workers) {
    const Worst seen = worker.get();
    worst = {std::max(worst.levels, seen.levels),
             std::max(worst.share_of_tolerance, seen.share_of_tolerance)};
  }
  fmt::print("{} chains: the largest difference is {:.2f} levels; at most {:.0f}% of a tolerance\n",
             count, worst.levels, 100 * worst.share_of_tolerance);
}

TEST_F(Chains, APluginsOperationRunsInItsNeighboursKernel) {
  Random random(1);
  const Feed feed{{{noise({PixelFormat::Rgb, 301, 77}, random)}}};
  const std::string line = "Resize width=140 ! Solarize threshold=100 ! Blur size=3";
  const Outcome fused = run_between(line, device_options(), feed);
  EXPECT_LE(largest_of_any_frame(fused, run_between(line, cpu_options(), feed)), kThreeSteps);
  EXPECT_EQ(fused.step("Fused").counters[Counter::KernelLaunches], on_gpu() ? 1 : 0);
}

TEST_F(Chains, GraphReplayGivesTheSameBytesAsPlainLaunches) {
  constexpr int kSizes[][2] = {{192, 108}, {333, 251}, {192, 400}};
  Random random(2);
  Feed feed;
  const auto add_bursts = [&](int count, int frames, int sizes) {
    for (int burst = 0; burst < count; ++burst) {
      feed.bursts.emplace_back();
      for (int frame = 0; frame < frames; ++frame) {
        const auto [width, height] = kSizes[(burst + frame) % sizes];
        feed.bursts.back().push_back(noise({PixelFormat::Rgb, width, height}, random));
      }
    }
  };
  add_bursts(12, 1, 1);
  add_bursts(12, 1, 3);
  for (const int frames : {2, 5, 40, 1}) add_bursts(4, frames, 3);

  const Outcome replayed = run_between(kMainJob, device_options(), feed);
  const Outcome plain = run_between(kMainJob, device_options({.graphs = false}), feed);
  EXPECT_EQ(largest_of_any_frame(replayed, plain), 0);
  EXPECT_LE(largest_of_any_frame(replayed, run_between(kMainJob, cpu_options(), feed)),
            kThreeSteps);
  if (!on_gpu()) return;
  const Counters& totals = replayed.report.totals;
  EXPECT_GT(totals[Counter::GraphCaptures], 0);
  EXPECT_GT(totals[Counter::GraphLaunches], totals[Counter::GraphCaptures]);
  EXPECT_EQ(plain.report.totals[Counter::GraphLaunches], 0);
}

/// Points the kernel cache at an empty folder while it lives.
class WatchedCache {
 public:
  WatchedCache() { setenv(kVariable, folder_.path().c_str(), 1); }
  ~WatchedCache() { setenv(kVariable, previous_.c_str(), 1); }

  int kernel_count() const {
    using Files = std::filesystem::recursive_directory_iterator;
    return static_cast<int>(std::count_if(Files(folder_.path()), Files(),
                                          [](const auto& file) { return file.is_regular_file(); }));
  }

 private:
  static constexpr const char* kVariable = "FRAMELANE_CACHE_DIR";
  TempFolder folder_;
  std::string previous_ = std::getenv(kVariable);
};

TEST_F(Chains, ALiveChangeTakesEffectBetweenFramesWithNoNewKernel) {
  // No other test has this kernel, so it is compiled here.
  const auto line = [](double contrast) {
    return fmt::format("Flip ! Solarize ! Blur size=3 ! Adjust id=tone contrast={}", contrast);
  };
  const auto contrast_of = [](size_t burst) { return 0.2 + 0.06 * (5 * burst % 12); };
  Random random(3);
  const Payload picture = noise({PixelFormat::Rgb, 150, 70}, random);
  const WatchedCache cache;
  const Feed feed{.bursts = std::vector<std::vector<Payload>>(12, {picture}),
                  .before_burst = [&](size_t burst, Pipeline& pipeline) {
                    pipeline.set("tone", "contrast", contrast_of(burst));
                  }};
  const Outcome live = run_between(line(1.5), device_options(), feed);
  EXPECT_EQ(cache.kernel_count(), on_gpu() ? 1 : 0);
  for (size_t burst = 0; burst < feed.bursts.size(); ++burst) {
    const Outcome expected = run_between(line(contrast_of(burst)), cpu_options(), {{{picture}}});
    EXPECT_LE(largest_difference(live.image(burst), expected.image(0)), kThreeSteps)
        << "frame " << burst;
  }
}

/// A copy of `picture` on the device under test, with every plane at an odd address and stride.
Payload misaligned_copy(const Payload& picture) {
  const ImageFormat format = picture.image().format;
  const auto stride = static_cast<ptrdiff_t>(format.row_bytes(1) + 1);
  const size_t size = 2 * stride * format.height;
  const auto lay_out = [&](std::shared_ptr<Buffer> buffer) {
    uint8_t* start = buffer->data() + 1;
    return Payload{
        format, std::move(buffer), {{{start, stride}, {start + stride * format.height, stride}}}};
  };
  Payload staged = lay_out(
      (on_gpu() ? open_cuda_device().pool(MemoryType::HostPinned) : host_pool()).allocate(size));
  for (int plane = 0; plane < 2; ++plane) {
    for (int y = 0; y < format.plane_height(plane); ++y) {
      std::copy_n(picture.planes[plane].row(y), format.row_bytes(plane),
                  staged.planes[plane].row(y));
    }
  }
  if (!on_gpu()) return staged;
  Payload uploaded = lay_out(open_cuda_device().pool(MemoryType::CudaDevice).allocate(size));
  const auto stream = open_cuda_device().create_stream();
  stream->copy({{uploaded.buffer->data()}, {staged.buffer->data()}, size});
  stream->record()->wait();
  return uploaded;
}

TEST_F(Chains, ForeignNv12NeedNotBeAligned) {
  Random random(4);
  const Payload picture = noise({PixelFormat::Nv12, 262, 70}, random);
  for (const char* line : {"Convert format=rgb ! Resize width=131", "Blur size=3"}) {
    const Outcome foreign = run_between(line, device_options(), {{{misaligned_copy(picture)}}});
    EXPECT_EQ(largest_of_any_frame(foreign, run_between(line, device_options(), {{{picture}}})), 0);
    EXPECT_EQ(foreign.report.totals[Counter::RawUploads], 0);
  }
}

}  // namespace
}  // namespace framelane::testing
