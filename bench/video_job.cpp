#include "video_job.h"

#include <fmt/format.h>

#include <algorithm>

#include "file_job.h"
#include "payloads.h"

namespace framelane::bench {
namespace {

constexpr int kReduction = 3;

}  // namespace

VideoJob::VideoJob(const Options& options, int streams, int frames)
    : VideoSet(options, "street.mp4", streams, frames,
               {.kinds = {FrameKind::Image}, .memory = PinMemory::Any}),
      expected_(reduce(to_rgb(last_picture()), kReduction)) {}

std::string VideoJob::full_title() const {
  return fmt::format("{} -> {}x{} RGB", title(), expected_.width, expected_.height);
}

std::string VideoJob::operations() const {
  return fmt::format("Resize width={} height={} ! Convert format=rgb", expected_.width,
                     expected_.height);
}

Check VideoJob::check(const std::string& name, const Run& run) const {
  double worst = 99;
  for (const Frame& frame : run.last_frames) {
    worst = std::min(worst, psnr_of(frame->payload, expected_));
  }
  return {fmt::format("{}: {} of {} frames in order; each stream's last has a PSNR of {:.1f} dB or "
                      "more (at least {})",
                      name, run.frames_in_order, frames(), worst, kLeastPsnr),
          run.frames_in_order == frames() && worst >= kLeastPsnr};
}

}  // namespace framelane::bench
