#pragma once

#include <array>
#include <cmath>
#include <cstdint>

#include "framelane/step.h"

namespace framelane::scan {

/// What PageClean found on a page and did to it. docs/clean.md describes each field.
struct PageFindings {
  int32_t page = 1;
  int32_t pages = 1;
  int32_t half = 0;
  float dpi = 0;
  float skew = NAN;
  float rotation = 0;
  float scale = 1;
  std::array<int32_t, 4> window{};
  int64_t edge_pixels = 0;
  int32_t specks = 0;
  int64_t ink_before = 0;
  int64_t ink_after = 0;
  float ink_lost = 0;
  uint8_t flagged = 0;
};

/// One record, in host memory.
Payload as_records(const PageFindings& findings, StepContext& context);

}  // namespace framelane::scan
