// A chain of image operations on frames that stay on the device.
#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "payloads.h"
#include "process.h"
#include "replay.h"
#include "workloads.h"

namespace framelane::bench {
namespace {

constexpr int kDistinctFrames = 64;
constexpr ImageFormat kInput{PixelFormat::Nv12, 3840, 2160, ColorMatrix::Bt709,
                             ColorRange::Limited};
constexpr ImageFormat kOutput{PixelFormat::Rgb, 1920, 1080};

uint64_t scramble(uint64_t bits) {
  bits = (bits ^ (bits >> 30)) * 0xBF58476D1CE4E5B9U;
  bits = (bits ^ (bits >> 27)) * 0x94D049BB133111EBU;
  return bits ^ (bits >> 31);
}

/// Random luma. Chroma is random in blocks, so that how it is interpolated hardly matters.
Payload random_frame(uint64_t seed, MemoryPool& pool) {
  Payload frame = Payload::allocate(kInput, pool);
  const auto random = [seed](uint64_t x, uint64_t y) { return scramble(seed << 32 | y << 16 | x); };
  for (int y = 0; y < kInput.height; ++y) {
    for (int x = 0; x < kInput.width; x += 8) {
      const uint64_t luma = random(x, y);
      std::memcpy(frame.planes[0].row(y) + x, &luma, 8);
      const uint64_t chroma = (random(x / 64, y / 64) & 0x7F7F) + 0x4040;
      const uint64_t four_pairs = chroma * 0x0001000100010001U;
      std::memcpy(frame.planes[1].row(y / 2) + x, &four_pairs, 8);
    }
  }
  return frame;
}

Replay make_replay(int frames, bool on_gpu) {
  const PinMemory memory = on_gpu ? PinMemory::CudaDevice : PinMemory::Host;
  Replay replay{
      .facts = {.width = kInput.width, .height = kInput.height},
      .source = {.name = "output",
                 .kinds = {FrameKind::Image},
                 .formats = {kInput.pixels},
                 .memory = memory},
      .operations =
          "Convert format=rgb ! Resize width=1920 interpolation=linear antialias=false ! "
          "Blur size=5 ! Adjust contrast=1.2 brightness=9",
      .sink = {.name = "input", .kinds = {FrameKind::Image}, .memory = memory},
  };
  MemoryPool& pool = on_gpu ? open_cuda_device().pool(MemoryType::HostPinned) : host_pool();
  for (int seed = 0; seed < frames; ++seed) {
    const Payload frame = random_frame(seed, pool);
    replay.payloads.push_back(on_gpu ? copy_to(MemoryType::CudaDevice, frame) : frame);
  }
  return replay;
}

void add_row(Result& result, Row row, const Replay& replay, int count, const Options& options) {
  Replay::Run run = replay.run(count, options.run);
  for (int repeat = 0; repeat < options.repeats; ++repeat) {
    run = replay.run(count, options.run);
    row.seconds.push_back(run.timed.run_seconds / count);
  }
  const Counters& totals = run.timed.report.totals;
  if (options.on_gpu()) {
    row.note = fmt::format("{} kernel and {} graph launches", totals[Counter::KernelLaunches],
                           totals[Counter::GraphLaunches]);
  }
  const Payload last_input = random_frame((count - 1) % kDistinctFrames, host_pool());
  const double quality = psnr_of(run.last.front()->payload, halve_blur_adjust(to_rgb(last_input)));
  result.checks.push_back(
      {fmt::format("{}: {} of {} frames in order; the last has a PSNR of {:.1f} dB (at least {})",
                   row.name, run.frames_in_order, count, quality, kLeastPsnr),
       run.frames_in_order == count && quality >= kLeastPsnr});
  result.rows.push_back(std::move(row));
}

/// Reading one input and writing one output, at the rate of copies too large for any cache.
Row memory_floor(int repeats) {
  constexpr size_t kBytes = size_t{256} << 20;
  constexpr int kCopies = 32;
  Device& device = open_cuda_device();
  const auto from = device.pool(MemoryType::CudaDevice).allocate(kBytes);
  const auto to = device.pool(MemoryType::CudaDevice).allocate(kBytes);
  const auto stream = device.create_stream();
  const double frame_bytes = kInput.packed_bytes() + kOutput.packed_bytes();
  Row row{"memory traffic", RowKind::Floor};
  for (int run = 0; run <= repeats; ++run) {
    const Stopwatch stopwatch;
    for (int copy = 0; copy < kCopies; ++copy) {
      stream->copy({{to->data(), kBytes}, {from->data(), kBytes}, kBytes});
    }
    stream->record()->wait();
    if (run > 0) row.seconds.push_back(stopwatch.seconds() * frame_bytes / (2 * kBytes * kCopies));
  }
  row.note = fmt::format("{:.0f} GB/s", frame_bytes / median(row.seconds) / 1e9);
  return row;
}

}  // namespace

Result run_chain(const Options& options) {
  const int count = options.count_or(options.on_gpu() ? 8192 : kDistinctFrames);
  Result result{
      .workload = "chain",
      .title = fmt::format("{} frames of 4K NV12 -> RGB -> half size -> blur -> adjust", count),
      .hardware = describe_hardware(options.run),
      .unit = Unit::MicrosecondsPerFrame,
      .must = 5,
      .aim = 10};
  const Replay replay = make_replay(std::min(count, kDistinctFrames), options.on_gpu());

  add_row(result, {"framelane"}, replay, count, options);
  if (options.run.optimisations.fusion) {
    Options unfused = options;
    unfused.run.optimisations.fusion = false;
    add_row(result, {"framelane unfused", RowKind::Variant}, replay, count, unfused);
  }
  result.figures.push_back(
      {"latency of one frame", replay.latency(std::min(count, 500), options.run) * 1e6, "µs"});
  if (!options.on_gpu()) return result;

  if (options.peers) {
    result.rows.push_back(
        run_self_timed_peer({"NPP, one call a step", RowKind::Peer},
                            {"bash", peer_script("chain_npp.sh"), std::to_string(count),
                             std::to_string(options.repeats)},
                            count));
  }
  result.rows.push_back(memory_floor(options.repeats));
  return result;
}

}  // namespace framelane::bench
