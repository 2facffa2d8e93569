#include "codec_support.h"

#include <algorithm>
#include <random>

#include "support/recording_context.h"

namespace framelane::testing {
namespace {

Outcome run(const std::string& module, const Settings& settings, StepSetup setup, Frame frame) {
  const ModuleSchema& schema = codec_schema(module);
  Properties given;
  for (const auto& [name, value] : settings) given.set(name, value);
  setup.properties = schema.complete(given);
  RecordingContext context;
  schema.create(setup).at(0)->process(std::move(frame), context);
  Outcome outcome{context.frames.at(0), {}};
  for (const Diagnostic& report : context.reports) outcome.warnings.push_back(report.code);
  return outcome;
}

Frame make_image(ImageFormat format, const ImageMetadata& metadata,
                 const std::function<uint8_t(int index, int y)>& byte_at) {
  FrameData data{.payload = Payload::allocate(format, host_pool())};
  for (int y = 0; y < format.height; ++y) {
    uint8_t* row = data.payload.planes[0].row(y);
    for (size_t i = 0; i < format.row_bytes(0); ++i) row[i] = byte_at(static_cast<int>(i), y);
  }
  data.attach(std::make_shared<const ImageMetadata>(metadata));
  return make_frame(std::move(data));
}

}  // namespace

File Outcome::bytes() const {
  const Payload& payload = frame->payload;
  if (payload.kind() != FrameKind::Image) return {payload.bytes().begin(), payload.bytes().end()};
  File packed;
  for (int y = 0; y < format().height; ++y) {
    const uint8_t* row = payload.planes[0].row(y);
    packed.insert(packed.end(), row, row + format().row_bytes(0));
  }
  return packed;
}

const ModuleSchema& codec_schema(const std::string& name) {
  static Registry registry;
  if (registry.names().empty()) framelane_register_family(kPluginAbiVersion, &registry);
  return *registry.find(name);
}

Outcome decode(const File& file, const Settings& settings, StepSetup setup) {
  // Not pooled, and of the exact size, so that a sanitizer sees any read past the end.
  File copy = file;
  auto buffer = std::make_shared<Buffer>(
      Buffer::Description{.data = copy.data(), .size = copy.size()}, nullptr);
  return run("ImageDecode", settings, std::move(setup),
             make_frame({.payload = Payload::wrap(EncodedFormat{.size = copy.size()}, buffer)}));
}

Outcome encode(const Frame& image, const std::string& format, Settings settings) {
  settings["format"] = format;
  return run("ImageEncode", settings, {}, image);
}

std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.diagnostic().code + " " + error.diagnostic().message;
  }
  return {};
}

Frame noise_image(ImageFormat format, const ImageMetadata& metadata) {
  std::mt19937 random(format.width);
  return make_image(format, metadata, [&](int, int) { return static_cast<uint8_t>(random()); });
}

Frame ramp_image(ImageFormat format, const ImageMetadata& metadata) {
  const int channels = info(format.pixels).channels;
  return make_image(format, metadata, [&](int index, int y) {
    return static_cast<uint8_t>(index / channels * 100 / format.width + y * 50 / format.height +
                                index % channels * 30);
  });
}

File file_of(std::string_view text) { return {text.begin(), text.end()}; }

File exif_with_orientation(int orientation) {
  const auto value = static_cast<uint8_t>(orientation);
  return {'M', 'M', 0, 42, 0, 0, 0, 8, 0, 1, 1, 0x12, 0, 3, 0, 0, 0, 1, 0, value, 0, 0, 0, 0, 0, 0};
}

File icc_profile(std::string_view color_space, size_t size) {
  using namespace std::string_view_literals;
  constexpr size_t kHeaderBytes = 132;
  File profile(size);
  std::mt19937 random(1);
  std::generate(profile.begin() + kHeaderBytes, profile.end(), std::ref(random));
  for (int i = 0; i < 4; ++i) profile[i] = static_cast<uint8_t>(size >> (24 - 8 * i));
  std::ranges::copy("mntr"sv, &profile[12]);
  std::ranges::copy(color_space, &profile[16]);
  std::ranges::copy("XYZ "sv, &profile[20]);
  std::ranges::copy("acsp"sv, &profile[36]);
  std::ranges::copy("\0\0\xF6\xD6\0\1\0\0\0\0\xD3\x2D"sv, &profile[68]);  // The D50 illuminant.
  return profile;
}

}  // namespace framelane::testing
