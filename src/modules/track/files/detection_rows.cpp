#include "modules/track/files/detection_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cmath>

#include "core/number_text.h"
#include "core/text.h"

namespace framelane::track_files {
namespace {

constexpr std::array<std::string_view, 7> kColumns{"frame", "id",     "left", "top",
                                                   "width", "height", "score"};
enum Column : size_t { kFrame, kId, kLeft, kTop, kWidth, kHeight, kScore };
/// MOTChallenge's rows have up to three columns after the score, which are no keypoint.
constexpr size_t kMostBoxColumns = 10;
constexpr size_t kMostKeypoints = 1024;
constexpr const char* kRowForm =
    "A row is frame,id,left,top,width,height,score, and then x,y,confidence for each keypoint.";

bool is_padding(char letter) { return letter == ' ' || letter == '\t' || letter == '"'; }

std::string_view unpadded(std::string_view text) {
  while (!text.empty() && is_padding(text.front())) text.remove_prefix(1);
  while (!text.empty() && is_padding(text.back())) text.remove_suffix(1);
  return text;
}

/// Where there are semicolons or tabs, a comma is a decimal one, which must not make two columns.
char separator_of(std::string_view line) {
  const size_t first = line.find_first_of(",;\t");
  if (first == std::string_view::npos) return ' ';
  return line.find(';') != std::string_view::npos ? ';' : line[first];
}

std::string column_name(size_t column) {
  if (column < kColumns.size()) return std::string(kColumns[column]);
  constexpr std::array kParts{"x", "y", "confidence"};
  const size_t place = column - kColumns.size();
  return fmt::format("{} of keypoint {}", kParts[place % 3], place / 3 + 1);
}

std::string printable(std::string_view text) {
  constexpr size_t kLongest = 32;
  std::string shown(text.substr(0, kLongest));
  for (char& letter : shown) letter = letter >= ' ' && letter <= '~' ? letter : '?';
  return text.size() > kLongest ? shown + "..." : shown;
}

}  // namespace

DetectionRows::DetectionRows(TextInput input, std::string name, RowRules rules)
    : input_(std::move(input)), name_(std::move(name)), rules_(rules) {}

void DetectionRows::rewind() {
  input_.rewind();
  has_met_text_ = false;
}

const DetectionRow* DetectionRows::next() {
  while (const std::optional<std::string_view> line = input_.next_line()) {
    if (line->size() > TextInput::kLongestLine) {
      refuse("E421", "the line is longer than the limit of 1 MiB", kRowForm);
    }
    line_ = *line;
    split();
    if (fields_.empty() || fields_.front().starts_with('#')) continue;
    if (!std::exchange(has_met_text_, true) && is_header()) continue;
    check_columns();
    parse();
    return &row_;
  }
  return nullptr;
}

void DetectionRows::split() {
  fields_.clear();
  std::string_view rest = unpadded(line_);
  const char separator = separator_of(rest);
  while (!rest.empty()) {
    const size_t end = std::min(rest.find(separator), rest.size());
    if (end > 0 || separator != ' ') fields_.push_back(unpadded(rest.substr(0, end)));
    rest.remove_prefix(std::min(end + 1, rest.size()));
  }
  while (!fields_.empty() && fields_.back().empty()) fields_.pop_back();
}

bool DetectionRows::is_header() const {
  const bool has_only_names = std::ranges::none_of(
      fields_, [](std::string_view field) { return to_signed<double>(field).has_value(); });
  if (!has_only_names || fields_.size() < kScore) return false;
  // Many tools export corners, which would be misread as sizes.
  const std::string width = lower_case(fields_[kWidth]);
  if (width.find('w') == std::string::npos) {
    refuse("E421",
           fmt::format("the header calls column 5 '{}', but that must be the width",
                       printable(fields_[kWidth])),
           kRowForm);
  }
  return true;
}

void DetectionRows::check_columns() {
  const size_t columns = fields_.size();
  const size_t extra = columns > kMostBoxColumns ? columns - kColumns.size() : 0;
  if (columns < kColumns.size() || extra % 3 != 0 || extra / 3 > kMostKeypoints) {
    refuse("E421",
           fmt::format("the row has {}, but must have 7 to 10, or 7 and 3 for each of up "
                       "to {} keypoints",
                       count_of(columns, "column"), kMostKeypoints),
           kRowForm);
  }
  const auto count = static_cast<int>(extra / 3);
  if (count != rules_.keypoint_count.value_or(count)) {
    refuse("E421",
           fmt::format("the row has {} keypoints, but the first row that was read has {}", count,
                       keypoint_count()),
           "Give every row, in every file, the same keypoints. A missing one is 0,0,0.");
  }
  rules_.keypoint_count = count;
}

double DetectionRows::number(size_t column) const {
  if (const std::optional<double> value = to_signed<double>(fields_[column])) return *value;
  const bool has_comma = fields_[column].find(',') != std::string_view::npos;
  refuse_value(column, "E421", "a number", has_comma ? "Write decimals with a point." : kRowForm);
}

uint64_t DetectionRows::frame_number() const {
  const double frame = number(kFrame);
  if (!(frame >= 1) || frame != std::floor(frame)) {
    refuse_value(kFrame, "E421", "a whole number from 1",
                 "Count frames from 1, as MOTChallenge does.");
  }
  if (frame > static_cast<double>(rules_.max_frames)) {
    refuse_value(kFrame, "E422", fmt::format("within the limit of {}", rules_.max_frames),
                 "Every frame up to it would be sent. If that is meant, raise max_frames.");
  }
  return static_cast<uint64_t>(frame);
}

void DetectionRows::parse() {
  row_.frame = frame_number();
  const double left = number(kLeft);
  const double top = number(kTop);
  row_.detection = {.x1 = static_cast<float>(left),
                    .y1 = static_cast<float>(top),
                    .x2 = static_cast<float>(left + number(kWidth)),
                    .y2 = static_cast<float>(top + number(kHeight)),
                    .score = static_cast<float>(number(kScore)),
                    .class_id = 0};
  row_.keypoints.resize(keypoint_count());
  size_t column = kColumns.size();
  for (kernel::Keypoint& point : row_.keypoints) {
    const auto x = static_cast<float>(number(column++));
    const auto y = static_cast<float>(number(column++));
    const auto confidence = static_cast<float>(number(column++));
    const bool is_finite = std::isfinite(x) && std::isfinite(y) && std::isfinite(confidence);
    point =
        is_finite ? kernel::Keypoint{x, y, std::clamp(confidence, 0.F, 1.F)} : kernel::Keypoint{};
  }
}

Location DetectionRows::location() const {
  return {.file = name_,
          .line = static_cast<int>(std::min<int64_t>(input_.line_number(), INT_MAX))};
}

void DetectionRows::refuse(std::string code, std::string message, std::string fix) const {
  throw Error({.code = std::move(code),
               .location = location(),
               .message = std::move(message),
               .fix = std::move(fix)});
}

void DetectionRows::refuse_value(size_t column, std::string code, std::string_view expected,
                                 std::string fix) const {
  Location where = location();
  where.column = static_cast<int>(fields_[column].data() - line_.data()) + 1;
  throw Error({.code = std::move(code),
               .location = std::move(where),
               .message = fmt::format("column {} ({}) is '{}', but must be {}", column + 1,
                                      column_name(column), printable(fields_[column]), expected),
               .fix = std::move(fix)});
}

}  // namespace framelane::track_files
