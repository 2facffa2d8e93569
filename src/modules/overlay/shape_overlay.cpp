// DrawShapes and OverlayModule: fixed shapes, and those that records describe.

#include <fmt/core.h>

#include <cmath>
#include <cstring>
#include <optional>
#include <utility>

#include "core/property_specs.h"
#include "modules/overlay/modules.h"
#include "modules/overlay/pictures.h"
#include "modules/overlay/shape_list.h"
#include "modules/vision/draw/director.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::overlay {
namespace {

constexpr int64_t kMostPrimitives = 1'000'000;
constexpr float kLeastConfidence = 0.4F;

struct Settings {
  explicit Settings(const Properties& properties)
      : shapes(parse_shapes(properties.text("shapes"))),
        color(ops::parse_color(properties.text("color"), "color")),
        thickness(static_cast<int>(properties.integer("thickness"))) {}

  std::vector<Shape> shapes;
  ops::Color color;
  int thickness;
};

/// Chooses the figure by the records' fields. False if they describe none.
bool choose_figure(const RecordLayout& layout, Figures& figures) {
  const auto floats = [&](std::string_view name) {
    return draw::find_field(layout, name, ElementType::F32);
  };
  const auto choose = [&](Figure figure, const RecordField* first, const RecordField* second,
                          int length) {
    figures.figure = figure;
    figures.field = static_cast<int>(first->offset);
    figures.second_field = second != nullptr ? static_cast<int>(second->offset) : 0;
    figures.length = length;
    return true;
  };
  if (const RecordField* corners = floats("corners"); corners != nullptr && corners->count >= 4) {
    return choose(Figure::Outline, corners, nullptr, corners->count / 2);
  }
  if (const RecordField* box = floats("box"); box != nullptr && box->count == 4) {
    const RecordField* mesh = floats("landmarks");
    const RecordField* points = mesh != nullptr ? mesh : floats("keypoints");
    figures.least_confidence = mesh != nullptr ? -INFINITY : kLeastConfidence;
    return choose(Figure::Box, box, points,
                  points != nullptr && points->row == 3 ? points->count / 3 : 0);
  }
  const RecordField* tail = floats("source");
  const RecordField* head = floats("destination");
  return tail != nullptr && head != nullptr && tail->count == 2 && head->count == 2 &&
         choose(Figure::Arrow, tail, head, 0);
}

Payload records_of(const std::vector<draw::Primitive>& primitives) {
  static const auto layout =
      std::make_shared<const RecordLayout>(RecordLayout{"primitives", sizeof(draw::Primitive)});
  Payload records = Payload::allocate(RecordsFormat{layout, primitives.size()}, host_pool());
  std::memcpy(records.planes[0].data, primitives.data(), records.bytes().size());
  return records;
}

class ShapesStep final : public RecordsStep {
 public:
  ShapesStep(const Properties& properties, const Backend& backend)
      : settings_(properties), backend_(backend) {}

  void join(std::span<Frame> frames, StepContext& context) override {
    auto [picture, records, attached] = split_inputs(frames, backend_, context);
    if (!picture) return;
    const ImageFormat format = picture->payload.image().format;
    const int stroke = settings_.thickness > 0 ? settings_.thickness : draw::usual_stroke(format);

    std::vector<Figures> layers;
    const Payload fixed = fixed_shapes(format, stroke, context);
    if (fixed.buffer) layers.push_back(figures_over(fixed));
    for (const Payload& payload : records) {
      if (add_layer(payload, layers, context)) continue;
      throw Error(
          "E940",
          "the records have no box, no corners, and no source and destination, so they describe no "
          "shape",
          "Give detections, tracks, barcodes or motion vectors. DrawHistogram draws a histogram.");
    }
    for (const Payload& payload : attached) add_layer(payload, layers, context);

    if (!layers.empty()) picture = writable(std::move(picture), backend_, context);
    for (Figures& layer : layers) {
      layer.stroke = static_cast<float>(stroke);
      layer.ink = draw::ink_of(settings_.color, format);
      backend_.draw(layer, draw::canvas_of(picture->payload.image()), context);
    }
    context.emit(std::move(picture));
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    settings_ = Settings(properties);
  }

 private:
  /// Has no buffer if there are none.
  Payload fixed_shapes(const ImageFormat& format, int stroke, StepContext& context) const {
    std::vector<draw::Primitive> primitives;
    for (const Shape& shape : settings_.shapes) {
      append_primitives(shape, stroke, draw::ink_of(shape.color.value_or(settings_.color), format),
                        primitives);
    }
    return primitives.empty() ? Payload{} : within_reach(records_of(primitives), backend_, context);
  }

  /// False if the records describe no shape. What it copies lasts as long as the call's work.
  bool add_layer(const Payload& records, std::vector<Figures>& layers, StepContext& context) const {
    const auto& format = std::get<RecordsFormat>(records.format);
    if (Figures trial{}; !format.layout || !choose_figure(*format.layout, trial)) return false;
    if (format.count == 0) return true;
    Figures& layer = layers.emplace_back(figures_over(within_reach(records, backend_, context)));
    choose_figure(*format.layout, layer);
    if (int64_t{layer.room} * layer.slots() <= kMostPrimitives) return true;
    throw Error(
        "E940",
        fmt::format("there may be {} records of {} lines and points; expected at most {} in all",
                    layer.room, layer.slots(), kMostPrimitives),
        "Lower the detector's top_k, or raise motionVectorThreshold.");
  }

  Settings settings_;
  const Backend& backend_;
};

Module make_module(ModuleSchema schema) {
  take_records(schema, "shapes");
  schema.properties = {
      live(text_property("shapes", "",
                         "Drawn on every picture, with semicolons between them: `rect "
                         "X,Y,WIDTH,HEIGHT`, `circle X,Y,RADIUS`, "
                         "`line X,Y,X,Y...` or `polygon X,Y,X,Y,X,Y...`. A colour may follow each, "
                         "and `filled` the first two.")),
      live(text_property("color", "lime",
                         "R,G,B in 8-bit levels, #rrggbb or a name, with an optional alpha.")),
      live(integer_property("thickness", 0, 0, 1000,
                            "Of lines, in pixels; 0 grows with the picture."))};
  schema.configure = [](const Properties& given, Pins& /*pins*/) { const Settings checked(given); };
  return {std::move(schema), [](const StepSetup& setup, const Backend& backend) {
            return make_stages(std::make_unique<ShapesStep>(setup.properties, backend));
          }};
}

}  // namespace

std::vector<Module> shape_modules() {
  ModuleSchema entry =
      picture_schema("OverlayModule", "ApraPipes' name for DrawShapes, on the CPU.",
                     {"function:overlay", "backend:cpu"});
  entry.pinned = DeviceKind::Cpu;
  return {make_module(picture_schema(
              "DrawShapes",
              "Draws fixed shapes, and detections, barcodes or motion vectors, on each picture.",
              {"function:overlay", "function:draw", "backend:auto"})),
          make_module(std::move(entry))};
}

}  // namespace framelane::overlay
