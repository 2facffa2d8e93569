#include "framelane/records.h"

#include <fmt/core.h>

#include <cstring>

#include "framelane/diagnostic.h"

namespace framelane {

std::span<const uint8_t> record_bytes(const Payload& payload) {
  const auto* records = std::get_if<RecordsFormat>(&payload.format);
  if (records == nullptr || !records->layout) {
    throw Error("E902",
                fmt::format("expected records, but the frame is {}", to_string(payload.kind())));
  }
  const uint8_t* start = payload.planes[0].data;
  if (!records->has_header) return {start, records->count * records->layout->size};
  uint32_t count = 0;
  std::memcpy(&count, start, sizeof count);
  if (count > records->count) {
    throw Error("E903",
                fmt::format("{} records are counted, with room for {}", count, records->count));
  }
  return {start + RecordsFormat::kHeaderBytes, count * records->layout->size};
}

}  // namespace framelane
