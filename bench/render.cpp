// 4K frames drawn into an offscreen 4K image, by each backend and from each memory.
#include <fmt/format.h>
#include <png.h>

#include <algorithm>
#include <utility>

#include "payloads.h"
#include "process.h"
#include "replay.h"
#include "swscale_step.h"
#include "workloads.h"

namespace framelane::bench {
namespace {

constexpr int kWidth = 3840;
constexpr int kHeight = 2160;

struct Route {
  PixelFormat pixels;
  MemoryType memory;

  bool is_on_device() const { return memory == MemoryType::CudaDevice; }
};

/// Stripes, which show a shift by one pixel. Chroma is smooth, so its interpolation hardly matters.
Payload striped_frame(PixelFormat pixels, int seed, MemoryPool& pool) {
  const ImageFormat format{pixels, kWidth, kHeight, ColorMatrix::Bt709, ColorRange::Limited};
  Payload frame = Payload::allocate(format, pool);
  for (int plane = 0; plane < info(pixels).plane_count; ++plane) {
    const int samples = info(pixels).planes[plane].samples;
    const int width = format.plane_width(plane);
    for (int y = 0; y < format.plane_height(plane); ++y) {
      uint8_t* out = frame.planes[plane].row(y);
      for (int x = 0; x < width; ++x) {
        for (int sample = 0; sample < samples; ++sample) {
          const int stripes = 64 + ((x * 13 + y * 7 + seed * 29 + sample * 41) & 127);
          const int ramp = 96 + seed + (plane + sample == 1 ? x / 32 : y / 16);
          *out++ = sample == 3 ? 255 : plane == 0 ? stripes : ramp;
        }
      }
    }
  }
  return frame;
}

Picture expected_of(const Payload& frame) {
  if (frame.image().format.pixels != PixelFormat::Rgba) return to_rgb(frame);
  Picture rgb{kWidth, kHeight};
  for (int y = 0; y < kHeight; ++y) {
    for (int x = 0; x < kWidth; ++x) {
      std::copy_n(frame.planes[0].row(y) + ptrdiff_t{4} * x, 3, rgb.at(x, y));
    }
  }
  return rgb;
}

Picture read_png(const std::filesystem::path& path) {
  png_image image{.version = PNG_IMAGE_VERSION};
  if (png_image_begin_read_from_file(&image, path.c_str()) != 0) {
    Picture picture{static_cast<int>(image.width), static_cast<int>(image.height)};
    image.format = PNG_FORMAT_RGB;
    if (png_image_finish_read(&image, nullptr, picture.samples.data(), 0, nullptr) != 0) {
      return picture;
    }
  }
  throw std::runtime_error(fmt::format("cannot read what was drawn: {}", image.message));
}

Replay make_replay(Route route, int frames) {
  Replay replay{
      .facts = {.width = kWidth, .height = kHeight},
      .source = {.name = "output",
                 .kinds = {FrameKind::Image},
                 .formats = {route.pixels},
                 .memory = route.is_on_device() ? PinMemory::CudaDevice : PinMemory::Host}};
  MemoryPool& pool =
      route.is_on_device() ? open_cuda_device().pool(MemoryType::HostPinned) : host_pool();
  for (int seed = 0; seed < frames; ++seed) {
    const Payload frame = striped_frame(route.pixels, seed, pool);
    replay.payloads.push_back(route.is_on_device() ? copy_to(route.memory, frame) : frame);
  }
  return replay;
}

/// One run holds all the repeats, so that starting Vulkan and saving the picture are not timed.
RunReport add_row(Result& result, Row row, Replay replay, const std::string& display, int count,
                  const Options& options) {
  // Until the queues on the way, and the renderer's own, are as full as they get.
  const int warm_up = options.on_gpu() ? 256 : 3;
  const int total = warm_up + count * options.repeats + 1;
  const ScratchFolder folder(uintmax_t{4} * kWidth * kHeight);
  const std::filesystem::path saved = folder.path() / "drawn.png";
  replay.operations = display + " id=display offscreen=true";
  replay.overrides = {"display.save=" + saved.string()};
  const Replay::Run run = replay.run(total, options.run);
  for (int first = warm_up; first + count < total; first += count) {
    row.seconds.push_back((run.done_at[first + count] - run.done_at[first]) / count);
  }

  const auto& counters = run.timed.report.steps.back().named_counters;
  for (const auto& [name, frames] : counters) {
    if (name.ends_with("Backend")) row.note = name;
  }
  const uint64_t shown = counters.contains("shown") ? counters.at("shown") : 0;
  const PixelFormat pixels = replay.payloads.front().image().format.pixels;
  const int last_seed = (total - 1) % static_cast<int>(replay.payloads.size());
  const double quality =
      psnr(read_png(saved), expected_of(striped_frame(pixels, last_seed, host_pool())));
  result.checks.push_back(
      {fmt::format("{}: {} of {} frames drawn; the last has a PSNR of {:.1f} dB (at least {})",
                   row.name, shown, total, quality, kLeastPsnr),
       std::cmp_equal(shown, total) && quality >= kLeastPsnr});
  result.rows.push_back(std::move(row));
  return run.timed.report;
}

/// The way of a player whose renderer takes only RGBA from the host.
void add_baseline(Result& result, Route route, Replay replay, int count, const Options& options) {
  const bool converts = route.pixels != PixelFormat::Rgba;
  if (!converts && !route.is_on_device()) return;
  Row row{fmt::format("{}{}upload", route.is_on_device() ? "download, " : "",
                      converts ? "swscale, " : ""),
          RowKind::Peer};
  try {
    if (converts) replay.modules = {swscale_schema()};
  } catch (const std::runtime_error& error) {
    row.note = error.what();
    return result.rows.push_back(std::move(row));
  }
  add_row(result, std::move(row), std::move(replay),
          converts ? "Swscale ! Display" : "Display device=cpu", count, options);
}

Result run_render(Route route, const Options& options) {
  const int count = options.count_or(options.on_gpu() ? 1000 : 2);
  Result result{
      .workload = "render",
      .title = fmt::format("{} frames of 4K {} in {} memory -> an offscreen 4K image", count,
                           to_string(route.pixels), route.is_on_device() ? "device" : "host"),
      .hardware = describe_hardware(options.run),
      .must = route.is_on_device() ? 1000.0 : 500.0,
      .aim = route.is_on_device() ? 4000.0 : 2000.0,
      .targets_are_absolute = true};
  // On a GPU, more than any cache holds.
  const Replay replay = make_replay(route, options.on_gpu() ? 16 : 2);
  const RunReport report = add_row(result, {"framelane"}, replay, "Display", count, options);
  const uint64_t copies = report.totals[Counter::RawDownloads] + report.totals[Counter::RawUploads];
  result.checks.push_back(
      {fmt::format("framelane: {} frames crossed the bus through CUDA", copies), copies == 0});
  if (options.peers) {
    add_baseline(result, route, replay, options.on_gpu() ? std::min(count, 200) : count, options);
  }
  return result;
}

template <PixelFormat kPixels, MemoryType kMemory>
Result run_route(const Options& options) {
  return run_render({kPixels, kMemory}, options);
}

template <MemoryType kMemory>
std::vector<Workload> routes_from() {
  return {run_route<PixelFormat::Nv12, kMemory>, run_route<PixelFormat::Yuv420p, kMemory>,
          run_route<PixelFormat::Rgba, kMemory>};
}

}  // namespace

std::vector<Workload> render_workloads(bool on_gpu) {
  std::vector<Workload> all;
  if (on_gpu) all = routes_from<MemoryType::CudaDevice>();
  for (const Workload workload : routes_from<MemoryType::Host>()) all.push_back(workload);
  return all;
}

}  // namespace framelane::bench
