#include <algorithm>
#include <array>
#include <cstring>

#include "core/timestamp.h"
#include "framelane/module.h"

namespace framelane::flow {
namespace {

constexpr int kPlanes = 3;
constexpr uint8_t kBlack = 16;
constexpr uint8_t kWhite = 235;
constexpr uint8_t kNoChroma = 128;

/// A still pattern: the sample at a position in one plane.
using Pattern = uint8_t (*)(const ImageFormat& format, int plane, int x, int y);

int cell_size(int side, int cells) { return std::max(side / cells, 1); }

uint8_t checkerboard(const ImageFormat& format, int plane, int x, int y) {
  if (plane != 0) return kNoChroma;
  const int cell = x / cell_size(format.width, 8) + y / cell_size(format.height, 8);
  return cell % 2 == 0 ? kWhite : kBlack;
}

uint8_t color_bars(const ImageFormat& format, int plane, int x, int /*y*/) {
  static constexpr std::array<std::array<uint8_t, 8>, kPlanes> kBars{{
      {235, 210, 170, 145, 106, 81, 41, 16},
      {128, 16, 166, 54, 202, 90, 240, 128},
      {128, 146, 16, 34, 222, 240, 110, 128},
  }};
  const int luma_x = plane == 0 ? x : 2 * x;
  return kBars[plane][std::min(luma_x / cell_size(format.width, 8), 7)];
}

uint8_t grid(const ImageFormat& format, int plane, int x, int y) {
  if (plane == 1) return x < format.plane_width(plane) / 2 ? 100 : 156;
  if (plane == 2) return y < format.plane_height(plane) / 2 ? 100 : 156;
  const int cell_width = cell_size(format.width, 4);
  const int cell_height = cell_size(format.height, 4);
  if (x % cell_width < 2 || y % cell_height < 2) return kBlack;
  return kBlack + 14 * (4 * std::min(y / cell_height, 3) + std::min(x / cell_width, 3));
}

/// Null for the gradient, which moves.
Pattern still_pattern(std::string_view name) {
  if (name == "CHECKERBOARD") return checkerboard;
  if (name == "COLOR_BARS") return color_bars;
  return name == "GRID" ? grid : nullptr;
}

void draw(Pattern pattern, const ImageView& image) {
  for (int plane = 0; plane < kPlanes; ++plane) {
    const int width = image.format.plane_width(plane);
    for (int y = 0; y < image.format.plane_height(plane); ++y) {
      uint8_t* row = image.planes[plane].row(y);
      for (int x = 0; x < width; ++x) row[x] = pattern(image.format, plane, x, y);
    }
  }
}

/// The packed planes are runs as long as the picture is wide. Each run holds the next value of a
/// counter, which carries on from frame to frame.
void draw_gradient(uint64_t frame_index, const ImageView& image) {
  const size_t run = image.format.width;
  const size_t runs_in_frame = (image.format.packed_bytes() + run - 1) / run;
  size_t position = frame_index % 256 * runs_in_frame * run;
  for (int plane = 0; plane < kPlanes; ++plane) {
    const size_t row_bytes = image.format.row_bytes(plane);
    for (int y = 0; y < image.format.plane_height(plane); ++y) {
      for (size_t x = 0; x < row_bytes;) {
        const size_t length = std::min(row_bytes - x, run - position % run);
        std::memset(image.planes[plane].row(y) + x, static_cast<uint8_t>(position / run), length);
        x += length;
        position += length;
      }
    }
  }
}

ImageFormat format_of(const Properties& properties) {
  return {.pixels = PixelFormat::Yuv420p,
          .width = static_cast<int>(properties.integer("width")),
          .height = static_cast<int>(properties.integer("height")),
          .matrix = ColorMatrix::Bt601,
          .range = ColorRange::Limited};
}

class GeneratorStep final : public Step {
 public:
  GeneratorStep(const Properties& properties, uint32_t stream)
      : format_(format_of(properties)),
        pattern_(still_pattern(properties.text("pattern"))),
        count_(properties.integer("maxFrames")),
        period_ns_(1e9 / properties.number("fps")),
        stream_(stream) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  bool produce(StepContext& context) override {
    if (count_ != 0 && next_ == count_) return false;
    const uint64_t index = next_++;
    context.emit(make_frame({.info = {.stream = stream_,
                                      .index = index,
                                      .timestamp_ns = time_of(index),
                                      .duration_ns = time_of(index + 1) - time_of(index)},
                             .payload = picture(index, context)}));
    return true;
  }

 private:
  int64_t time_of(uint64_t index) const {
    return nearest_timestamp(static_cast<double>(index) * period_ns_);
  }

  /// All frames of a still pattern share one buffer.
  Payload picture(uint64_t index, StepContext& context) {
    if (still_.buffer) return still_;
    Payload payload = context.allocate(format_, MemoryType::Host);
    if (pattern_ == nullptr) {
      draw_gradient(index, payload.image());
    } else {
      draw(pattern_, payload.image());
      still_ = payload;
    }
    return payload;
  }

  ImageFormat format_;
  Pattern pattern_;
  uint64_t count_;
  double period_ns_;
  uint32_t stream_;
  uint64_t next_ = 0;
  Payload still_;
};

Facts probe(const Properties& properties) {
  const ImageFormat format = format_of(properties);
  Facts facts{.width = format.width, .height = format.height};
  if (const int64_t count = properties.integer("maxFrames"); count > 0) facts.frame_count = count;
  return facts;
}

Stages create(const StepSetup& setup) {
  return make_stages(std::make_unique<GeneratorStep>(setup.properties, setup.first_stream));
}

PropertySpec side(std::string name, int64_t default_value) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .default_value = default_value,
          .min = 1,
          .max = 16384,
          .help = "In pixels."};
}

std::vector<PropertySpec> properties() {
  return {
      side("width", 640),
      side("height", 480),
      {.name = "pattern",
       .type = PropertyType::Choice,
       .default_value = std::string("GRADIENT"),
       .choices = {"GRADIENT", "CHECKERBOARD", "COLOR_BARS", "GRID"},
       .choice_aliases =
           {{"0", "GRADIENT"}, {"1", "CHECKERBOARD"}, {"2", "COLOR_BARS"}, {"3", "GRID"}},
       .help = "By name, or by number from 0. Only GRADIENT moves."},
      {.name = "maxFrames",
       .type = PropertyType::Int,
       .default_value = int64_t{0},
       .min = 0,
       .help = "How many frames to send; 0 is endless."},
      {.name = "fps",
       .type = PropertyType::Float,
       .default_value = 30.0,
       .min = 0.001,
       .max = 1e6,
       .help = "Sets the timestamps. Frames are sent as fast as they are taken."},
  };
}

const Registration kTestSignalGenerator([](Registry& registry) {
  registry.add(
      {.name = "TestSignalGenerator",
       .category = Category::Source,
       .help = "Draws a test pattern in YUV 4:2:0 (BT.601, limited range).",
       .tags = {"function:generate", "function:test", "backend:cpu", "media:image", "format:raw"},
       .pins = {.outputs = {{.name = "output",
                             .kinds = {FrameKind::Image},
                             .formats = {PixelFormat::Yuv420p},
                             .memory = PinMemory::Host}}},
       .properties = properties(),
       .probe = probe,
       .create = create});
});

}  // namespace
}  // namespace framelane::flow
