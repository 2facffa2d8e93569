#include "modules/overlay/anchor.h"

#include <utility>

namespace framelane::overlay {

Anchor Anchor::named(const std::string& name) {
  using enum Side;
  return {name.ends_with("left") ? Start : (name.ends_with("right") ? End : Middle),
          name.starts_with("top") ? Start : (name.starts_with("bottom") ? End : Middle)};
}

int place(Anchor::Side side, int outer, int inner, int offset) {
  if (side == Anchor::Side::Start) return offset;
  return side == Anchor::Side::End ? outer - inner - offset : (outer - inner) / 2 + offset;
}

PropertySpec position_property(std::string usual, std::string help) {
  return {.name = "position",
          .type = PropertyType::Choice,
          .key_class = KeyClass::Runtime,
          .default_value = std::move(usual),
          .choices = {"top-left", "top", "top-right", "center", "bottom-left", "bottom",
                      "bottom-right"},
          .choice_aliases = {{"upperleft", "top-left"},
                             {"upperright", "top-right"},
                             {"lowerleft", "bottom-left"},
                             {"lowerright", "bottom-right"},
                             {"top-center", "top"},
                             {"bottom-center", "bottom"},
                             {"centre", "center"}},
          .help = std::move(help)};
}

}  // namespace framelane::overlay
