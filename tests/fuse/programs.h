#pragma once

#include "fuse/program.h"
#include "fuse/random_chain.h"

namespace framelane::testing {

inline constexpr const char* kMainJob =
    "Resize width=960 ! Blur size=5 ! Adjust contrast=1.2 brightness=9";

inline fuse::Program program_of(const std::string& line, const ImageFormat& input,
                                Registry& registry = Registry::shared()) {
  return fuse::make_program(input, parse_chain(line, registry).specialise(input));
}

}  // namespace framelane::testing
