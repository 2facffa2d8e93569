#include "modules/io/record_json.h"

#include <fmt/format.h>

#include <bit>
#include <cmath>
#include <cstring>

#include "core/json_dump.h"
#include "framelane/diagnostic.h"
#include "framelane/record_text.h"
#include "framelane/records.h"

namespace framelane::io {
namespace {

template <class T>
T load(const uint8_t* bytes) {
  T value;
  std::memcpy(&value, bytes, sizeof(value));
  return value;
}

float half_to_float(uint16_t bits) {
  const int exponent = bits >> 10 & 0x1F;
  if (exponent == 0x1F) return NAN;
  const auto significand = static_cast<float>((bits & 0x3FF) | (exponent > 0 ? 0x400 : 0));
  return std::ldexp((bits & 0x8000) != 0 ? -significand : significand, std::max(exponent, 1) - 25);
}

template <class Real>
std::string real_to_json(Real value) {
  return std::isfinite(value) ? fmt::to_string(value) : "null";
}

std::string number_to_json(ElementType element, const uint8_t* bytes) {
  switch (element) {
    case ElementType::U8:
      return std::to_string(load<uint8_t>(bytes));
    case ElementType::I8:
      return std::to_string(load<int8_t>(bytes));
    case ElementType::I16:
      return std::to_string(load<int16_t>(bytes));
    case ElementType::I32:
      return std::to_string(load<int32_t>(bytes));
    case ElementType::I64:
      return std::to_string(load<int64_t>(bytes));
    case ElementType::F16:
      return real_to_json(half_to_float(load<uint16_t>(bytes)));
    case ElementType::BF16:
      return real_to_json(std::bit_cast<float>(uint32_t{load<uint16_t>(bytes)} << 16));
    case ElementType::F32:
      return real_to_json(load<float>(bytes));
    case ElementType::F64:
      break;
  }
  return real_to_json(load<double>(bytes));
}

void append_field(const RecordField& field, const uint8_t* record, std::string& line) {
  const bool is_array = field.count != 1 || field.row > 0;
  if (is_array) line += '[';
  for (int item = 0; item < field.count; ++item) {
    if (item > 0) line += ',';
    if (field.row > 0 && item % field.row == 0) line += '[';
    line += number_to_json(field.element, record + field.offset + item * size_of(field.element));
    if (field.row > 0 && (item + 1) % field.row == 0) line += ']';
  }
  if (is_array) line += ']';
}

/// Each field's `"name":`, after checking that the field lies within a record.
std::vector<std::string> keys_of(const RecordLayout& layout) {
  std::vector<std::string> keys;
  for (const RecordField& field : layout.fields) {
    if (field.count < 0 || field.offset + field.count * size_of(field.element) > layout.size) {
      throw Error("E616", fmt::format("the field '{}' lies outside the {} bytes of a record of {}",
                                      field.name, layout.size, layout.name));
    }
    if (field.row > 0 && field.count % field.row != 0) {
      throw Error("E616", fmt::format("the {} values of the field '{}' do not make rows of {}",
                                      field.count, field.name, field.row));
    }
    keys.push_back(dump_json(field.name) + ':');
  }
  return keys;
}

/// Each ends in a comma.
void append_text_fields(const RecordText& text, size_t record, std::string& line) {
  for (const RecordText::Field& field : text.fields) {
    if (record >= field.values.size()) {
      throw Error("E616",
                  fmt::format("the field '{}' has no text for record {}", field.name, record));
    }
    line += dump_json(field.name) + ':' + dump_json(field.values[record]) + ',';
  }
}

/// `more_keys` is empty or ends in a comma.
std::string json_line(const FrameData& frame, std::string_view more_keys) {
  const auto* records = std::get_if<RecordsFormat>(&frame.payload.format);
  if (records == nullptr || !records->layout) {
    throw Error("E616", fmt::format("JSON Lines holds records with a layout, but the frame is {}",
                                    to_string(frame.payload.kind())));
  }
  const RecordLayout& layout = *records->layout;
  const std::vector<std::string> keys = keys_of(layout);
  std::string line = fmt::format(R"({{"frame":{},"source":{},{}{}:[)", frame.info.index,
                                 frame.info.source ? dump_json(frame.info.source->path) : "null",
                                 more_keys, dump_json(layout.name));
  const std::span<const uint8_t> bytes = record_bytes(frame.payload);
  const RecordText* text = text_of_records(frame);
  for (size_t start = 0; start < bytes.size(); start += layout.size) {
    line += start > 0 ? ",{" : "{";
    if (text != nullptr) append_text_fields(*text, start / layout.size, line);
    for (size_t field = 0; field < keys.size(); ++field) {
      line += keys[field];
      append_field(layout.fields[field], &bytes[start], line);
      line += ',';
    }
    if (line.back() == ',') line.pop_back();
    line += '}';
  }
  return line + "]}\n";
}

}  // namespace

std::string records_to_json_line(const FrameData& frame) { return json_line(frame, ""); }

std::string records_to_json_line_with_stream(const FrameData& frame) {
  std::string keys = fmt::format(R"("stream":{},)", frame.info.stream);
  if (frame.info.duration_ns > 0) {
    keys += fmt::format(R"("time":{:.6f},)", static_cast<double>(frame.info.timestamp_ns) / 1e9);
  }
  return json_line(frame, keys);
}

}  // namespace framelane::io
