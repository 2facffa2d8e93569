#include <fmt/core.h>

#include "core/property_specs.h"
#include "framelane/derivation.h"
#include "framelane/detections.h"
#include "framelane/module.h"
#include "framelane/transfer.h"
#include "modules/vision/draw/director.h"
#include "modules/vision/draw/rasteriser.h"

namespace framelane::draw {
namespace {

/// For a model whose scores use their whole range.
constexpr double kLeastConfidence = 0.4;

class DrawStep final : public Step {
 public:
  explicit DrawStep(const StepSetup& setup) : director_(setup) {}

  void process(Frame frame, StepContext& context) override {
    auto [original, scene, atlas] = director_.plan(*frame);
    if (scene.records.count() == 0) return context.emit(picture_frame(*frame, original));
    if (atlas != nullptr) scene.lettering = atlas->at(atlas->bytes.data());
    Payload picture = copy_payload(original, MemoryType::Host, context);
    paint(scene, canvas_of(picture.image()));
    context.emit(picture_frame(*frame, std::move(picture)));
  }

 private:
  Director director_;
};

void check_font(Derivation& derivation) {
  const auto typesetter = make_typesetter(derivation.properties(), derivation.contract.notes);
  const std::u32string& missing = typesetter->missing_characters();
  if (!typesetter->has_font()) {
    derivation.issues.push_back(
        {.severity = Severity::Warning,
         .code = "W570",
         .message = "no font is installed, so labels and scores are left out",
         .fix = "Install one, such as fonts-dejavu-core, or set font=FILE or text=none."});
  } else if (!missing.empty()) {
    derivation.issues.push_back(
        {.severity = Severity::Warning,
         .code = "W571",
         .message = fmt::format("no font has {} of the labels' characters, such as U+{:04X}, so "
                                "they show as empty boxes",
                                missing.size(), static_cast<uint32_t>(missing[0])),
         .fix = "Install a font for that script, or set font=FILE."});
  }
}

void derive(Derivation& derivation) {
  const Properties& notes = derivation.contract.notes;
  if (notes.has("has_picture") && !notes.flag("has_picture")) throw_no_picture();
  if (notes.has("score_scale")) {
    derivation.suggest("keypoint_threshold", kLeastConfidence * notes.number("score_scale"),
                       "the range of the model's scores");
  }
  derivation.suggest("keypoint_threshold", kLeastConfidence, "default");
  if (Style(derivation.properties(), notes).has_text()) check_font(derivation);
}

void configure(const Properties& properties, Pins& pins) {
  if (properties.integer("trail") > 1) pins.inputs[0].attachments.emplace_back(kTrailsAttachment);
}

std::vector<PropertySpec> properties() {
  return {
      flag_property("boxes", true, "Whether boxes are drawn."),
      flag_property("keypoints", true, "Whether keypoints and landmarks are drawn."),
      flag_property("skeleton", true, "Whether COCO-17 limbs and a face's contours are drawn."),
      integer_property("trail", kernel::Trail::kLength, 0, kernel::Trail::kLength,
                       "How many of a track's last places its trail joins; 0 draws none."),
      {.name = "text",
       .type = PropertyType::Choice,
       .default_value = "auto",
       .choices = {"auto", "full", "label", "score", "id", "none"},
       .help =
           "What is written on each box, after a track's id; full is the label and the score. auto "
           "is full for detections, and for tracks adds the label if the model has several."},
      {.name = "color",
       .key_class = KeyClass::Derived,
       .help = "R,G,B in 8-bit levels, #rrggbb or a name, with an optional alpha. Left out, "
               "each track or class has its own."},
      {.name = "thickness",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .max = 1000,
       .help = "Of a box's outline, in pixels. Left out, it grows with the picture."},
      {.name = "font",
       .key_class = KeyClass::Derived,
       .help = "A font's file, or an installed family such as `DejaVu Sans:bold`. Left out, "
               "the system's sans-serif."},
      {.name = "font_size",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 6,
       .max = kLargestFont,
       .help = "In pixels. Left out, it grows with the picture."},
      {.name = "keypoint_threshold",
       .type = PropertyType::Float,
       .key_class = KeyClass::Derived,
       .min = 0,
       .max = 1,
       .help = "The least confidence of a keypoint that is drawn. Left out, it suits the model."}};
}

ModuleSchema draw_schema() {
  ModuleSchema schema;
  schema.name = "Draw";
  schema.help =
      "Draws detections or tracks on their picture: boxes, keypoints, skeletons, trails, ids, "
      "labels and scores.";
  schema.tags = {"function:draw", "function:overlay", "backend:auto", "media:image", "format:raw"};
  schema.pins.inputs.push_back({.name = "input",
                                .kinds = {FrameKind::Records},
                                .attachments = {std::string(kPictureAttachment)}});
  schema.pins.outputs.push_back({.name = "output", .kinds = {FrameKind::Image}});
  schema.properties = properties();
  schema.cost = {.cpu = 500, .cuda = 10};
  schema.has_cuda = true;
  schema.configure = configure;
  schema.derive = derive;
  schema.create = [](const StepSetup& setup) {
    return make_stages(std::make_unique<DrawStep>(setup));
  };
  return schema;
}

const Registration kDraw([](Registry& registry) { registry.add(draw_schema()); });

}  // namespace
}  // namespace framelane::draw
