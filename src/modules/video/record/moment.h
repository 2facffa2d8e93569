#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "framelane/properties.h"

namespace framelane::video {

/// A point in a recording, as a property or a command's argument names it.
struct Moment {
  enum class Base {
    Epoch,    ///< `1766685600000` in milliseconds, or `2025-12-25T18:00:00.5`, local or with a Z.
    Start,    ///< `90` or `1:30`: seconds from the first picture.
    Present,  ///< `-10` or `+5`: seconds from what the module takes for the present.
  };

  Base base = Base::Start;
  int64_t offset_ns = 0;

  int64_t resolve(int64_t start_ns, int64_t present_ns) const;
};

/// Nothing if `values` lacks the name. Throws Error for a value in none of the forms.
std::optional<Moment> read_moment(const Properties& values, std::string_view name);

/// Either end may be open.
struct MomentRange {
  std::optional<Moment> from;
  std::optional<Moment> to;
};

/// Throws Error also for a range that is sure to be empty.
MomentRange read_range(const Properties& values, std::string_view from, std::string_view to);

/// A property that read_moment() reads. `meaning` starts its help.
PropertySpec moment_property(std::string name, std::string_view meaning);

}  // namespace framelane::video
