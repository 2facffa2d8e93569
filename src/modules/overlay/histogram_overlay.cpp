// DrawHistogram and HistogramOverlay.

#include <algorithm>
#include <cmath>
#include <utility>

#include "modules/overlay/anchor.h"
#include "modules/overlay/histogram.h"
#include "modules/overlay/modules.h"
#include "modules/overlay/pictures.h"
#include "modules/vision/draw/director.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

/// Of a picture that comes with no histogram.
constexpr int kOwnBins = 64;

struct Settings {
  explicit Settings(const Properties& properties)
      : anchor(Anchor::named(properties.text("position"))),
        size(properties.number("size")),
        color(ops::parse_color(properties.text("color"), "color")),
        background(ops::parse_color(properties.text("background"), "background")) {}

  Anchor anchor;
  double size;
  ops::Color color;
  ops::Color background;
};

/// Null unless the records are a histogram.
const RecordField* shares_in(const Payload& records) {
  const auto& format = std::get<RecordsFormat>(records.format);
  if (!format.layout || format.count != 1) return nullptr;
  const RecordField* shares = draw::find_field(*format.layout, kSharesField, ElementType::F32);
  return shares != nullptr && shares->count <= kLevels ? shares : nullptr;
}

class PlotStep final : public RecordsStep {
 public:
  PlotStep(const Properties& properties, const Backend& backend)
      : settings_(properties), backend_(backend) {}

  void join(std::span<Frame> frames, StepContext& context) override {
    Inputs inputs = split_inputs(frames, backend_, context);
    if (!inputs.picture) return;
    const Payload histogram = histogram_among(inputs, context);
    const Frame picture = writable(std::move(inputs.picture), backend_, context);
    const ImageView view = picture->payload.image();
    Figures bars = figures_over(histogram);
    bars.figure = Figure::Bars;
    bars.field = static_cast<int>(shares_in(histogram)->offset);
    bars.length = shares_in(histogram)->count;
    bars.ink = draw::ink_of(settings_.color, view.format);
    bars.plate_ink = draw::ink_of(settings_.background, view.format);
    bars.plot = plot_on(view.format);
    backend_.draw(bars, draw::canvas_of(view), context);
    context.emit(picture);
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    settings_ = Settings(properties);
  }

 private:
  Payload histogram_among(const Inputs& inputs, StepContext& context) const {
    for (const auto* list : {&inputs.records, &inputs.attached}) {
      const auto found = std::ranges::find_if(*list, shares_in);
      if (found != list->end()) return within_reach(*found, backend_, context);
    }
    if (!inputs.records.empty()) {
      throw Error("E940", "the records are not a histogram",
                  "Give those of Histogram or CalcHistogramCV, or only pictures.");
    }
    return measure_histogram(inputs.picture->payload.image(), {kOwnBins}, backend_, context);
  }

  draw::Area plot_on(const ImageFormat& format) const {
    const int margin = std::min(format.width, format.height) / 50;
    const auto extent = [&](int side) {
      return std::clamp(static_cast<int>(std::lround(side * settings_.size)), 1, side);
    };
    const int width = extent(format.width);
    const int height = extent(format.height);
    const auto start = [&](Anchor::Side side, int outer, int inner) {
      return place(side, outer, inner,
                   side == Anchor::Side::Middle ? 0 : std::min(margin, (outer - inner) / 2));
    };
    const int left = start(settings_.anchor.across, format.width, width);
    const int top = start(settings_.anchor.down, format.height, height);
    return {left, top, left + width, top + height};
  }

  Settings settings_;
  const Backend& backend_;
};

Module make_module(ModuleSchema schema) {
  take_records(schema, "histogram");
  schema.properties = {
      position_property("bottom-left", "Of the plot."),
      live(fraction_property("size", 0.3,
                             "The plot's share of the picture's width and of its height.")),
      live(text_property(
          "color", "white",
          "Of the bars: R,G,B in 8-bit levels, #rrggbb or a name, with an optional alpha.")),
      live(text_property("background", "#00000099", "The colour behind the bars."))};
  schema.configure = [](const Properties& given, Pins& /*pins*/) { const Settings checked(given); };
  return {std::move(schema), [](const StepSetup& setup, const Backend& backend) {
            return make_stages(std::make_unique<PlotStep>(setup.properties, backend));
          }};
}

}  // namespace

std::vector<Module> plot_modules() {
  ModuleSchema entry =
      picture_schema("HistogramOverlay", "ApraPipes' name for DrawHistogram, on the CPU.",
                     {"function:overlay", "function:histogram", "backend:cpu"});
  entry.pinned = DeviceKind::Cpu;
  return {
      make_module(picture_schema(
          "DrawHistogram",
          "Draws a histogram on each picture: the one that it is given, or else the picture's own.",
          {"function:overlay", "function:histogram", "backend:auto"})),
      make_module(std::move(entry))};
}

}  // namespace framelane::overlay
