#include "modules/scan/restore/page_findings.h"

#include <cstddef>
#include <cstring>

namespace framelane::scan {

Payload as_records(const PageFindings& findings, StepContext& context) {
  using enum ElementType;
  static const auto layout = std::make_shared<const RecordLayout>(
      RecordLayout{.name = "findings",
                   .size = sizeof(PageFindings),
                   .fields = {{"page", I32, offsetof(PageFindings, page)},
                              {"pages", I32, offsetof(PageFindings, pages)},
                              {"half", I32, offsetof(PageFindings, half)},
                              {"dpi", F32, offsetof(PageFindings, dpi)},
                              {"skew", F32, offsetof(PageFindings, skew)},
                              {"rotation", F32, offsetof(PageFindings, rotation)},
                              {"scale", F32, offsetof(PageFindings, scale)},
                              {"window", I32, offsetof(PageFindings, window), 4},
                              {"edge_pixels", I64, offsetof(PageFindings, edge_pixels)},
                              {"specks", I32, offsetof(PageFindings, specks)},
                              {"ink_before", I64, offsetof(PageFindings, ink_before)},
                              {"ink_after", I64, offsetof(PageFindings, ink_after)},
                              {"ink_lost", F32, offsetof(PageFindings, ink_lost)},
                              {"flagged", U8, offsetof(PageFindings, flagged)}}});
  Payload records = context.allocate(RecordsFormat{layout, 1}, MemoryType::Host);
  std::memcpy(records.bytes().data(), &findings, sizeof(findings));
  return records;
}

}  // namespace framelane::scan
