#include "modules/overlay/still.h"

#include <fmt/core.h>

#include <algorithm>
#include <stdexcept>
#include <utility>

#include "core/lone_context.h"
#include "core/small_file.h"
#include "framelane/registry.h"
#include "framelane/transfer.h"
#include "modules/image/ops/color.h"
#include "modules/io/paths.h"
#include "modules/io/posix_file.h"
#include "modules/overlay/cpu/byte_rows.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

constexpr size_t kLargestFile = size_t{1} << 30;

/// Keeps the frame that a step sends, and throws its failure.
class ResultContext final : public LoneContext {
 public:
  Frame result;

  void emit_on(int /*pin*/, Frame frame) override { result = std::move(frame); }
  void fail(const FrameInfo& /*frame*/, Diagnostic diagnostic) override {
    throw Error(std::move(diagnostic));
  }
};

Payload read_file(const std::string& path) {
  const std::string bytes = read_small_file(
      path, kLargestFile, [](const std::string& reason) { return Error("E941", reason); });
  Payload file = Payload::allocate(EncodedFormat{.size = bytes.size()}, host_pool());
  std::ranges::copy(bytes, file.planes[0].data);
  return file;
}

Payload decode(Payload file) {
  const ModuleSchema* decoder = Registry::shared().find(Role::Decoder, kAnyImageCodec);
  if (decoder == nullptr) throw Error("E941", "the image family is not installed");
  ResultContext context;
  decoder->create({.properties = decoder->complete({})})[0]->process(
      make_frame({.payload = std::move(file)}), context);
  return context.result->payload;
}

/// Of a picture that Still::converted_for has made.
draw::Canvas canvas_of_planes(const Payload& planes, const ImageFormat& size) {
  const Plane& rows = planes.planes[0];
  const auto plane = [&](int index) {
    return draw::Channel{rows.row(index * size.height), rows.stride, 1};
  };
  return {.colours = {plane(0), plane(1), plane(2)},
          .alpha = plane(3),
          .width = size.width,
          .height = size.height,
          .colour_count = 3,
          .sample_bytes = 1};
}

}  // namespace

ImageView Still::view(const Backend& backend, StepContext& context) {
  if (backend.memory() == MemoryType::Host) return host_.image();
  const std::lock_guard lock(mutex_);
  if (!uploaded_) {
    // The buffer's own fence is not set until the call ends, which is too late for other calls.
    device_ = copy_payload(host_, backend.memory(), context);
    uploaded_ = context.stream().record();
  } else if (!uploaded_->is_done()) {
    context.stream().wait(*uploaded_);
  }
  context.retain(device_.buffer);
  return device_.image();
}

Frame Still::stamp_on(Frame frame, const Placement& placement, const Backend& backend,
                      StepContext& context) {
  const ImageFormat target = frame->payload.image().format;
  // Converting more than can show would not pay where the pictures' formats alternate.
  if (backend.memory() != MemoryType::Host || info(target.pixels).bits != 8 ||
      info(format().pixels).bits != 8 || format().width > target.width ||
      format().height > std::min(target.height, kMaxImageSide / 4)) {
    return stamped(std::move(frame), stamp_from(view(backend, context), target), placement, backend,
                   context);
  }
  const Payload planes = converted_for(target, context);
  Stamp stamp{.source = canvas_of_planes(planes, format())};
  if (!info(format().pixels).has_alpha()) stamp.source.alpha = {};
  for (int c = 0; c < 3; ++c) stamp.mixes[c] = make_mix(ops::ColorTransform{}.m[c], 255, 255);
  return stamped(std::move(frame), stamp, placement, backend, context);
}

Payload Still::converted_for(const ImageFormat& target, StepContext& context) {
  ImageFormat key = target;
  key.width = format().width;
  key.height = format().height;
  const std::lock_guard lock(mutex_);
  if (converted_.buffer && converted_for_ == key) return converted_;
  converted_for_ = key;
  converted_ =
      Payload::allocate(ImageFormat{PixelFormat::Gray, key.width, 4 * key.height}, host_pool());
  Stamp stamp = stamp_from(host_.image(), target);
  stamp.target = canvas_of_planes(converted_, key);
  stamp.area = {0, 0, key.width, key.height};
  stamp.opacity = draw::kOpaque;
  const draw::Channel from = std::exchange(stamp.source.alpha, {});
  const draw::Channel to = std::exchange(stamp.target.alpha, {});
  cpu_backend().stamp(stamp, context);
  for (int y = 0; from.first != nullptr && y < key.height; ++y) {
    rows::gather(&from.at<uint8_t>(0, y), from.step_bytes, key.width, &to.at<uint8_t>(0, y));
  }
  return converted_;
}

Payload load_picture(const Properties& properties, const std::string& property) {
  const std::string& path = properties.text(property);
  try {
    return decode(read_file(io::resolve_user_path(path)));
  } catch (const Error& error) {
    throw Error("E941",
                fmt::format("{} is '{}', which cannot be used: {}", property, path,
                            error.diagnostic().message),
                "Give a JPEG, PNG, TIFF, WebP, BMP or PNM file.");
  }
}

Facts facts_of_reading(const Properties& properties, const std::string& property) {
  struct stat status {};
  if (!properties.has(property) || properties.text(property).empty() ||
      stat(io::resolve_user_path(properties.text(property)).c_str(), &status) != 0) {
    return {};
  }
  return {.reads_file = [own = io::identity_of(status)](const FileIdentity& file) {
    return file.device == own.device && file.inode == own.inode;
  }};
}

}  // namespace framelane::overlay
