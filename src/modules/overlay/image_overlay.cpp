// Overlay and OverlayNPPI: one picture over another.

#include <fmt/core.h>

#include <atomic>
#include <optional>
#include <utility>

#include "core/property_specs.h"
#include "modules/overlay/anchor.h"
#include "modules/overlay/modules.h"
#include "modules/overlay/pictures.h"
#include "modules/overlay/still.h"

namespace framelane::overlay {
namespace {

struct Settings {
  Anchor anchor;
  int x = 0;
  int y = 0;
  double opacity = 1;
  bool uses_alpha = true;
};

using ReadSettings = Settings (*)(const Properties&);

/// Bundles each picture with the latest overlay, as FramesMuxer would.
class PairStep final : public Step, public LedByFirstInput {
 public:
  StepTraits traits() const override { return {.kind = StepKind::Serial, .join = JoinMode::Zip}; }
  bool is_spent() const override { return true; }
  bool keeps_partners() const override { return true; }

  void join(std::span<Frame> frames, StepContext& context) override {
    if (frames[1]) latest_ = frames[1]->payload;
    if (!frames[0]) return;
    if (!latest_.buffer) return context.emit(std::move(frames[0]));
    FrameData pair = *frames[0];
    pair.attach({.name = std::string(kSecondInput), .payload = latest_});
    context.emit(make_frame(std::move(pair)));
  }

 private:
  Payload latest_;
};

class OverlayStep final : public Step {
 public:
  OverlayStep(const Properties& properties, ReadSettings read, const Backend& backend)
      : read_(read), settings_(read(properties)), backend_(backend) {
    if (properties.has("path")) still_.emplace(load_picture(properties, "path"));
  }

  void process(Frame frame, StepContext& context) override {
    const ImageFormat format = frame->payload.image().format;
    if (still_) {
      const Placement placement = place_on(format, still_->format(), context);
      return context.emit(still_->stamp_on(std::move(frame), placement, backend_, context));
    }
    const Attachment* second = frame->attachment(kSecondInput);
    if (second == nullptr || second->payload.kind() != FrameKind::Image) {
      warn_once(lacks_overlay_, "W942", "there is no overlay, so pictures pass unchanged",
                "Set path, or connect pictures to the input 'overlay'.", context);
      return context.emit(std::move(frame));
    }
    const Payload overlay = within_reach(second->payload, backend_, context);
    FrameData alone = *frame;
    std::erase_if(alone.attachments,
                  [](const Attachment& one) { return one.name == kSecondInput; });
    frame = make_frame(std::move(alone));
    const ImageView view = overlay.image();
    context.emit(stamped(std::move(frame), stamp_from(view, format),
                         place_on(format, view.format, context), backend_, context));
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    settings_ = read_(properties);
  }

 private:
  static void warn_once(std::atomic<bool>& has_warned, const char* code, std::string message,
                        const char* fix, StepContext& context) {
    if (has_warned.exchange(true)) return;
    context.report(
        {.severity = Severity::Warning, .code = code, .message = std::move(message), .fix = fix});
  }

  Placement place_on(const ImageFormat& format, const ImageFormat& overlay, StepContext& context) {
    if (overlay.transfer != format.transfer) {
      warn_once(mixes_transfers_, "W943",
                fmt::format("the overlay is {} and the picture is {}, so its brightness is wrong",
                            to_string(overlay.transfer), to_string(format.transfer)),
                "Put `Convert tone_map=on` after the source that has high dynamic range.", context);
    }
    return {place(settings_.anchor.across, format.width, overlay.width, settings_.x),
            place(settings_.anchor.down, format.height, overlay.height, settings_.y),
            settings_.opacity, settings_.uses_alpha};
  }

  const ReadSettings read_;
  Settings settings_;
  const Backend& backend_;
  std::optional<Still> still_;
  std::atomic<bool> lacks_overlay_ = false;
  std::atomic<bool> mixes_transfers_ = false;
};

Module make_module(ModuleSchema schema, std::vector<PropertySpec> properties, ReadSettings read) {
  Pin overlay = schema.pins.inputs[0];
  overlay.name = "overlay";
  overlay.required = false;
  schema.pins.inputs[0].attachments.emplace_back(kSecondInput);
  schema.pins.inputs.push_back(std::move(overlay));
  schema.properties = std::move(properties);
  schema.properties.push_back(derived_property(
      "path", PropertyType::String,
      "An image file to lay over every picture, in place of the input 'overlay'."));
  schema.configure = [](const Properties& given, Pins& pins) {
    if (given.has("path")) pins.inputs.pop_back();
  };
  schema.probe = [](const Properties& given) {
    if (given.has("path")) load_picture(given, "path");
    return facts_of_reading(given, "path");
  };
  return {std::move(schema), [read](const StepSetup& setup, const Backend& backend) {
            Stages stages;
            if (!setup.properties.has("path")) stages.push_back(std::make_unique<PairStep>());
            stages.push_back(std::make_unique<OverlayStep>(setup.properties, read, backend));
            return stages;
          }};
}

PropertySpec offset_property(std::string name, std::string help) {
  return integer_property(std::move(name), 0, -kMaxImageSide, kMaxImageSide, std::move(help));
}

Module native_module() {
  return make_module(
      picture_schema("Overlay",
                     "Lays a picture, such as a logo or another video, over each picture.",
                     {"function:overlay", "backend:auto"}),
      {position_property("top-left", "The place that x and y are measured from."),
       live(offset_property("x", "In pixels, away from the position's edge; else rightwards.")),
       live(offset_property("y", "In pixels, away from the position's edge; else downwards.")),
       live(fraction_property("opacity", 1, "Multiplies the overlay's own alpha.")),
       live(flag_property("use_alpha", true, "Whether the overlay's own alpha counts."))},
      [](const Properties& properties) {
        return Settings{Anchor::named(properties.text("position")),
                        static_cast<int>(properties.integer("x")),
                        static_cast<int>(properties.integer("y")), properties.number("opacity"),
                        properties.flag("use_alpha")};
      });
}

Module aprapipes_module() {
  ModuleSchema schema = picture_schema("OverlayNPPI", "ApraPipes' name for Overlay, on the GPU.",
                                       {"function:overlay", "backend:cuda", "backend:npp"});
  schema.pinned = DeviceKind::Cuda;
  return make_module(std::move(schema),
                     {offset_property("offsetX", "Of the overlay's left edge, in pixels."),
                      offset_property("offsetY", "Of the overlay's top edge, in pixels."),
                      integer_property("globalAlpha", -1, -1, 255,
                                       "The alpha of the whole overlay; -1 uses its own.")},
                     [](const Properties& properties) {
                       const int64_t alpha = properties.integer("globalAlpha");
                       return Settings{.x = static_cast<int>(properties.integer("offsetX")),
                                       .y = static_cast<int>(properties.integer("offsetY")),
                                       .opacity = alpha < 0 ? 1 : alpha / 255.0,
                                       .uses_alpha = alpha < 0};
                     });
}

}  // namespace

std::vector<Module> image_modules() { return {native_module(), aprapipes_module()}; }

}  // namespace framelane::overlay
