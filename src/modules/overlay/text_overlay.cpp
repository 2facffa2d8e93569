// DrawText and TextOverlayXForm. The host typesets a banner whenever its text changes, and either
// device lays that over the pictures.

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <ctime>
#include <mutex>
#include <optional>
#include <utility>

#include "core/property_specs.h"
#include "core/text.h"
#include "framelane/derivation.h"
#include "modules/overlay/banner.h"
#include "modules/overlay/modules.h"
#include "modules/overlay/pictures.h"
#include "modules/overlay/still.h"
#include "modules/vision/draw/style.h"

namespace framelane::overlay {
namespace {

struct Settings {
  std::string text;
  bool shows_time = false;
  Anchor anchor;
  int x = 0;
  int y = 0;
  double opacity = 1;
  BannerStyle style;
};

/// Throws Error.
using ReadSettings = Settings (*)(const Properties&);

const std::string& checked_text(const Properties& properties) {
  const std::string& text = properties.text("text");
  if (text.size() <= kMostTextBytes) return text;
  throw Error("E202",
              fmt::format("'text' has {} bytes; expected at most {}", text.size(), kMostTextBytes),
              "Shorten it.");
}

std::string font_of(const Properties& properties) {
  return properties.has("font") ? properties.text("font") : "";
}

std::string local_time() {
  const std::time_t now = std::time(nullptr);
  std::tm parts{};
  localtime_r(&now, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%Y-%m-%d %H:%M:%S", &parts)};
}

class TextStep final : public Step {
 public:
  TextStep(const Properties& properties, ReadSettings read, const Backend& backend)
      : read_(read),
        settings_(read(properties)),
        backend_(backend),
        typesetter_(font_of(properties), {}) {}

  void process(Frame frame, StepContext& context) override {
    std::string text = settings_.text;
    if (settings_.shows_time) text += (text.empty() ? "" : " ") + local_time();
    if (text.empty()) return context.emit(std::move(frame));
    const ImageFormat format = frame->payload.image().format;
    const std::shared_ptr<Still> banner = banner_for(text, format, context);
    const Placement placement{
        place(settings_.anchor.across, format.width, banner->format().width, settings_.x),
        place(settings_.anchor.down, format.height, banner->format().height, settings_.y),
        settings_.opacity};
    context.emit(banner->stamp_on(std::move(frame), placement, backend_, context));
  }

  void reconfigure(std::string_view /*module_id*/, const Properties& properties) override {
    settings_ = read_(properties);
    banners_.clear();
  }

 private:
  /// Enough for the streams of several cameras, or a folder of upright and sideways photos.
  static constexpr size_t kMostBanners = 8;

  struct Banner {
    std::string text;
    ImageFormat format;
    std::shared_ptr<Still> picture;
  };

  std::shared_ptr<Still> banner_for(const std::string& text, const ImageFormat& format,
                                    StepContext& context) {
    const std::lock_guard lock(mutex_);
    for (const Banner& banner : banners_) {
      if (banner.text == text && banner.format == format) return banner.picture;
    }
    auto picture =
        std::make_shared<Still>(render_banner(text, settings_.style, format, typesetter_));
    warn_of_fonts(context);
    if (banners_.size() == kMostBanners) banners_.erase(banners_.begin());
    banners_.push_back({text, format, picture});
    return picture;
  }

  void warn_of_fonts(StepContext& context) {
    const std::u32string& missing = typesetter_.missing_characters();
    if ((typesetter_.has_font() && missing.empty()) || std::exchange(has_warned_, true)) return;
    if (missing.empty()) {
      return context.report({.severity = Severity::Warning,
                             .code = "W570",
                             .message = "no font is installed, so the text is left out",
                             .fix = "Install one, such as fonts-dejavu-core, or set font=FILE."});
    }
    context.report({.severity = Severity::Warning,
                    .code = "W571",
                    .message = fmt::format("no font has {} of the text's characters, such as "
                                           "U+{:04X}, so they show as empty boxes",
                                           missing.size(), static_cast<uint32_t>(missing[0])),
                    .fix = "Install a font for that script, or set font=FILE."});
  }

  const ReadSettings read_;
  Settings settings_;
  const Backend& backend_;
  std::mutex mutex_;  ///< Guards the rest.
  draw::Typesetter typesetter_;
  std::vector<Banner> banners_;
  bool has_warned_ = false;
};

Module make_module(ModuleSchema schema, std::vector<PropertySpec> properties, ReadSettings read) {
  schema.properties.push_back(text_property("text", "", "UTF-8, of one line or several."));
  schema.properties.insert(schema.properties.end(), properties.begin(), properties.end());
  for (PropertySpec& spec : schema.properties) spec.key_class = KeyClass::Runtime;
  schema.properties.push_back(
      derived_property("font", PropertyType::String,
                       "A font's file, or an installed family such as `DejaVu Sans:bold`. Left "
                       "out, the system's sans-serif."));
  schema.configure = [read](const Properties& given, Pins& /*pins*/) { read(given); };
  schema.probe = [](const Properties& given) {
    if (given.has("font")) const draw::Typesetter opened(given.text("font"), {});
    return Facts{};
  };
  return {std::move(schema), [read](const StepSetup& setup, const Backend& backend) {
            return make_stages(std::make_unique<TextStep>(setup.properties, read, backend));
          }};
}

constexpr const char* kTimeHelp = "Whether the local date and time follow the text.";

Settings read_native(const Properties& properties) {
  const Anchor anchor = Anchor::named(properties.text("position"));
  return {checked_text(properties),
          properties.flag("date_time"),
          anchor,
          static_cast<int>(properties.integer("x")),
          static_cast<int>(properties.integer("y")),
          properties.number("opacity"),
          {anchor.across, static_cast<int>(properties.integer("font_size")),
           static_cast<int>(properties.integer("padding")),
           ops::parse_color(properties.text("color"), "color"),
           ops::parse_color(properties.text("background"), "background"), properties.flag("band")}};
}

Module native_module() {
  return make_module(
      picture_schema("DrawText", "Writes text, and the date and time if asked, on each picture.",
                     {"function:overlay", "function:text", "backend:auto"}),
      {flag_property("date_time", false, kTimeHelp),
       position_property("top-left", "The place that x and y are measured from."),
       integer_property("x", 0, -kMaxImageSide, kMaxImageSide,
                        "In pixels, away from the position's edge; else rightwards."),
       integer_property("y", 0, -kMaxImageSide, kMaxImageSide,
                        "In pixels, away from the position's edge; else downwards."),
       integer_property("font_size", 0, 0, draw::kLargestFont,
                        "In pixels; 0 grows with the picture."),
       text_property("color", "white",
                     "R,G,B in 8-bit levels, #rrggbb or a name, with an optional alpha."),
       text_property("background", "#00000099", "The colour behind the text."),
       integer_property("padding", 10, 0, 1000, "Around the text, in pixels."),
       flag_property("band", false, "Whether the background is as wide as the picture."),
       fraction_property("opacity", 1, "Of the text and its background.")},
      read_native);
}

/// Also takes hexadecimal digits alone, or after `0x`.
ops::Color aprapipes_color(const Properties& properties, const char* name) {
  std::string_view text = trimmed(properties.text(name));
  const std::string_view digits = text.substr(lower_case(text).starts_with("0x") ? 2 : 0);
  const bool is_hexadecimal =
      (digits.size() == 6 || digits.size() == 8) &&
      std::ranges::all_of(digits, [](unsigned char digit) { return std::isxdigit(digit) != 0; });
  return ops::parse_color(is_hexadecimal ? '#' + std::string(digits) : std::string(text), name);
}

std::optional<Anchor> aprapipes_position(const Properties& properties) {
  try {
    return Anchor::named(to_string(position_property("", "").coerce(properties.text("position"))));
  } catch (const Error&) {
    return std::nullopt;
  }
}

Settings read_aprapipes(const Properties& properties) {
  const Anchor anchor = aprapipes_position(properties).value_or(Anchor::named("bottom-right"));
  // Capitals are then about as tall as those of ApraPipes' Hershey font.
  const auto em = static_cast<int>((properties.integer("fontSize") * 5 + 2) / 4);
  return {.text = checked_text(properties),
          .shows_time = properties.flag("isDateTime"),
          .anchor = anchor,
          .opacity = properties.number("alpha"),
          .style = {anchor.across, em, 10, aprapipes_color(properties, "fontColor"),
                    aprapipes_color(properties, "backgroundColor"), true}};
}

void warn_of_position(Derivation& derivation) {
  if (aprapipes_position(derivation.properties())) return;
  derivation.issues.push_back(
      {.severity = Severity::Warning,
       .code = "W944",
       .message = fmt::format("the position '{}' is unknown, so the text goes to the bottom right",
                              derivation.properties().text("position")),
       .fix = "Use top-left, top-right, bottom-left or bottom-right."});
}

Module aprapipes_module() {
  ModuleSchema schema = picture_schema(
      "TextOverlayXForm", "ApraPipes' name for DrawText, with a band as wide as the picture.",
      {"function:overlay", "function:text", "backend:cpu"});
  schema.pinned = DeviceKind::Cpu;
  schema.derive = warn_of_position;
  return make_module(
      std::move(schema),
      {text_property("position", "top-left",
                     "top-left, top-right, bottom-left or bottom-right; or UpperLeft, UpperRight, "
                     "LowerLeft or LowerRight."),
       integer_property("fontSize", 24, 1, 400, "About the height of a capital letter, in pixels."),
       text_property("fontColor", "white", "RRGGBB in hexadecimal, or a name."),
       text_property("backgroundColor", "transparent", "Of the band, as RRGGBB or a name."),
       fraction_property("alpha", 1, "The opacity of the band and the text."),
       flag_property("isDateTime", false, kTimeHelp)},
      read_aprapipes);
}

}  // namespace

std::vector<Module> text_modules() { return {native_module(), aprapipes_module()}; }

}  // namespace framelane::overlay
