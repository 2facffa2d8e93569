// Histogram and CalcHistogramCV.

#include "modules/overlay/histogram.h"

#include <fmt/core.h>

#include <utility>

#include "core/property_specs.h"
#include "framelane/tensor.h"
#include "modules/image/ops/color.h"
#include "modules/overlay/modules.h"
#include "modules/overlay/pictures.h"
#include "modules/overlay/still.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

/// Three gains and a bias that give the channel.
std::array<double, 4> weights_of(std::string_view channel, const ImageFormat& format) {
  if (channel == "first") {
    const bool is_blue = format.pixels == PixelFormat::Bgr || format.pixels == PixelFormat::Bgra;
    return ops::ColorTransform{}.m[is_blue ? 2 : 0];
  }
  if (channel == "luma") return ops::conversion(format, {PixelFormat::Gray}).m[0];
  return ops::conversion(format, {PixelFormat::Rgb})
      .m[channel == "red" ? 0 : (channel == "green" ? 1 : 2)];
}

/// 1 where the picture is neither black nor transparent, and else 0.
Payload mask_from(const ImageView& picture) {
  const draw::Canvas canvas = draw::canvas_of(picture);
  Payload mask =
      Payload::allocate(ImageFormat{PixelFormat::Gray, canvas.width, canvas.height}, host_pool());
  for (int y = 0; y < canvas.height; ++y) {
    for (int x = 0; x < canvas.width; ++x) {
      const Levels levels = levels_at(canvas, x, y);
      const bool shows =
          canvas.alpha.first == nullptr || sample_at(canvas, canvas.alpha, x, y) != 0;
      mask.planes[0].row(y)[x] = shows && (levels.of[0] | levels.of[1] | levels.of[2]) != 0 ? 1 : 0;
    }
  }
  return mask;
}

class HistogramStep final : public Step {
 public:
  HistogramStep(const Properties& properties, std::string mask_key, const Backend& backend)
      : mask_key_(std::move(mask_key)), backend_(backend) {
    read(properties);
  }

  void process(Frame frame, StepContext& context) override {
    const ImageView picture = frame->payload.image();
    const HistogramRequest request{bins_, channel_, mask_for(picture.format, context)};
    FrameData result = *frame;
    result.attach({.name = std::string(kPictureAttachment), .payload = frame->payload});
    result.payload = measure_histogram(picture, request, backend_, context);
    context.emit(make_frame(std::move(result)));
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    read(properties);
  }

 private:
  void read(const Properties& properties) {
    mask_ = properties.text(mask_key_).empty()
                ? nullptr
                : std::make_unique<Still>(mask_from(load_picture(properties, mask_key_).image()));
    bins_ = static_cast<int>(properties.integer("bins"));
    channel_ = properties.has("channel") ? properties.text("channel") : "first";
  }

  draw::Channel mask_for(const ImageFormat& picture, StepContext& context) const {
    if (!mask_) return {};
    const ImageFormat& mask = mask_->format();
    if (mask.width != picture.width || mask.height != picture.height) {
      throw Error("E946",
                  fmt::format("the mask is {}x{}; expected the picture's size, {}x{}", mask.width,
                              mask.height, picture.width, picture.height),
                  "Resize the mask, or the pictures.");
    }
    return draw::canvas_of(mask_->view(backend_, context)).colours[0];
  }

  const std::string mask_key_;
  const Backend& backend_;
  std::unique_ptr<Still> mask_;
  int bins_ = 0;
  std::string channel_;
};

Module make_module(ModuleSchema schema, int usual_bins, const char* mask_key) {
  schema.category = Category::Analytics;
  schema.pins.outputs[0].kinds = {FrameKind::Records};
  schema.pins.outputs[0].attachments.emplace_back(kPictureAttachment);
  schema.cost = {.cpu = 1500, .cuda = 20};
  schema.properties = {
      live(integer_property("bins", usual_bins, 1, kLevels,
                            "How many equal parts the levels from 0 to 255 fall into.")),
      live(text_property(
          mask_key, "",
          "An image file of the pictures' size. Pixels where it is black are not counted."))};
  // Here and not in the probe, so that a live change to a bad file is refused too.
  schema.configure = [=](const Properties& given, Pins& /*pins*/) {
    if (!given.text(mask_key).empty()) load_picture(given, mask_key);
  };
  schema.probe = [=](const Properties& given) { return facts_of_reading(given, mask_key); };
  return {
      std::move(schema), [=](const StepSetup& setup, const Backend& backend) {
        return make_stages(std::make_unique<HistogramStep>(setup.properties, mask_key, backend));
      }};
}

}  // namespace

Payload measure_histogram(const ImageView& picture, const HistogramRequest& request,
                          const Backend& backend, StepContext& context) {
  RecordField shares{std::string(kSharesField), ElementType::F32, 0, request.bins};
  auto layout = std::make_shared<const RecordLayout>(
      RecordLayout{"histograms", request.bins * sizeof(float), {std::move(shares)}});
  Payload records = context.allocate(RecordsFormat{std::move(layout), 1}, backend.memory());
  const Mix mix = make_mix(weights_of(request.channel, picture.format),
                           largest_level(picture.format.pixels), kLevels - 1);
  backend.count({draw::canvas_of(picture), request.mask, mix, request.bins,
                 reinterpret_cast<float*>(records.planes[0].data)},
                context);
  return records;
}

std::vector<Module> histogram_modules() {
  Module native = make_module(
      picture_schema("Histogram",
                     "Counts the share of each picture's pixels in each range of levels.",
                     {"function:analyze", "function:histogram", "backend:auto"}),
      kLevels, "mask");
  native.schema.properties.push_back(
      {.name = "channel",
       .type = PropertyType::Choice,
       .key_class = KeyClass::Runtime,
       .default_value = "luma",
       .choices = {"luma", "red", "green", "blue", "first"},
       .help =
           "What is counted, in full range. first is the format's first colour, as it is stored."});
  Module entry = make_module(
      picture_schema("CalcHistogramCV",
                     "ApraPipes' name for Histogram of the first channel, on the CPU.",
                     {"function:analyze", "function:histogram", "backend:cpu", "backend:opencv"}),
      8, "maskImgPath");
  entry.schema.pinned = DeviceKind::Cpu;
  return {std::move(native), std::move(entry)};
}

}  // namespace framelane::overlay
