#include "framelane/optimisations.h"

#include <fmt/core.h>

#include <algorithm>

#include "core/text.h"
#include "framelane/diagnostic.h"

namespace framelane {
namespace {

struct Switch {
  std::string_view name;
  bool Optimisations::*member;
};

constexpr Switch kSwitches[] = {
    {"fusion", &Optimisations::fusion},
    {"graphs", &Optimisations::graphs},
    {"batching", &Optimisations::batching},
    {"inlining", &Optimisations::inlining},
    {"reduced-decode", &Optimisations::reduced_decode},
    {"jpeg-engines", &Optimisations::jpeg_engines},
};

}  // namespace

void Optimisations::disable(std::string_view names) {
  for (const std::string_view name : split_list(names)) {
    const auto* found = std::ranges::find(kSwitches, name, &Switch::name);
    if (found == std::end(kSwitches)) {
      std::string known;
      for (const Switch& option : kSwitches) {
        known += fmt::format("{}{}", known.empty() ? "" : ", ", option.name);
      }
      throw Error("E203", fmt::format("'{}' is no optimisation", name), "choose among " + known);
    }
    this->*found->member = false;
  }
}

}  // namespace framelane
