#include "modules/scan/restore/restore_options.h"

namespace framelane::scan {
namespace {

PropertySpec stage(const char* name, bool initial, const char* help) {
  return {.name = name, .type = PropertyType::Bool, .default_value = initial, .help = help};
}

PropertySpec amount(const char* name, const Value& initial, double min, double max,
                    const char* help) {
  const bool is_unset = std::holds_alternative<std::monostate>(initial);
  return {.name = name,
          .type = PropertyType::Float,
          .key_class = is_unset ? KeyClass::Derived : KeyClass::Defaultable,
          .default_value = initial,
          .min = min,
          .max = max,
          .help = help};
}

}  // namespace

RestoreOptions::RestoreOptions(const Properties& properties)
    : edges(properties.flag("edges")),
      despeckle(properties.flag("despeckle")),
      deskew(properties.flag("deskew")),
      flatten(properties.flag("flatten")),
      binarize(properties.flag("binarize")),
      crop(properties.flag("crop")),
      split(properties.flag("split")),
      dpi(properties.has("dpi") ? properties.number("dpi") : 0),
      max_skew(properties.number("max_skew")),
      sauvola_window(properties.number("sauvola_window")),
      sauvola_k(properties.number("sauvola_k")),
      max_ink_loss(properties.number("max_ink_loss")) {}

std::vector<PropertySpec> restore_properties() {
  return {
      stage("edges", true, "Paint black scanner edges in the paper's colour."),
      stage("despeckle", true, "Remove lone specks that are smaller than any full stop."),
      stage("deskew", true, "Turn the page so that its lines of text are level."),
      stage("flatten", false, "Make tinted or shadowed paper evenly white."),
      stage("binarize", false, "Make the page black and white by Sauvola's method."),
      stage("crop", false, "Cut the page down to the paper, where that lies on something darker."),
      stage("split", false, "Cut facing pages apart at the gutter, if there is one."),
      amount("dpi", {}, 30, 9600,
             "The scan's resolution. Unset, it is the file's if that is believable, or else "
             "estimated."),
      amount("max_skew", 15.0, 0, 40, "In degrees. A page that is turned further is left so."),
      amount("sauvola_window", 4.0, 0.5, 50, "The side of the window, in millimetres."),
      amount("sauvola_k", 0.2, 0.01, 1, "A larger value makes fewer pixels black."),
      amount("max_ink_loss", 0.15, 0, 1, "A page that loses a larger share of its ink is flagged."),
  };
}

}  // namespace framelane::scan
