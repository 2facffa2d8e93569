#include "modules/video/decode/picture_sender.h"

#include "framelane/transfer.h"
#include "modules/video/av/image_operations.h"

namespace framelane::video {
namespace {

struct Correction {
  double clockwise = 0;
  const char* then_flip = nullptr;
};

/// By EXIF's numbers, from 1.
constexpr Correction kCorrections[] = {
    {0},  {0, "horizontal"}, {0, "both"}, {0, "vertical"}, {90, "horizontal"},
    {90}, {90, "vertical"},  {270}};

PixelFormat sent_format(PixelFormat pixels, int orientation) {
  if (pixels == PixelFormat::Nv12) return PixelFormat::Yuv420p;
  if (pixels == PixelFormat::P010) return PixelFormat::Yuv420p10;
  return pixels == PixelFormat::Yuv422p && orientation != 1 ? PixelFormat::Yuv444p : pixels;
}

ImageChain make_chain(PixelFormat pixels, int orientation) {
  const Correction& correction = kCorrections[orientation - 1];
  ImageChain chain;
  append(chain, "Convert", {{"format", std::string(to_string(pixels))}});
  if (correction.clockwise != 0) append(chain, "Rotate", {{"angle", correction.clockwise}});
  if (correction.then_flip != nullptr) {
    append(chain, "Flip", {{"direction", std::string(correction.then_flip)}});
  }
  return chain;
}

}  // namespace

void PictureSender::send(FrameData frame, int orientation, StepContext& context) {
  Payload& payload = frame.payload;
  const PixelFormat decoded = payload.image().format.pixels;
  const PixelFormat sent = sent_format(decoded, orientation);
  const bool is_as_wanted = sent == decoded && orientation == 1;
  if (device_ != nullptr) {
    const bool is_surface = payload.memory() == MemoryType::CudaDevice;
    if (!is_surface || is_as_wanted) {
      payload = copy_payload(payload, MemoryType::CudaDevice, context);
    }
  }
  Frame made = make_frame(std::move(frame));
  if (is_as_wanted) return context.emit(std::move(made));
  step_for(sent, orientation).process_batch({&made, 1}, context);
}

Step& PictureSender::step_for(PixelFormat pixels, int orientation) {
  const std::lock_guard lock(mutex_);
  std::unique_ptr<Step>& step = steps_[{pixels, orientation}];
  if (!step) {
    ImageChain chain = make_chain(pixels, orientation);
    step = device_ != nullptr ? device_->create_chain_step(std::move(chain), optimisations_)
                              : make_cpu_chain_step(std::move(chain));
  }
  return *step;
}

}  // namespace framelane::video
