#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "framelane/kernel/detection.h"
#include "modules/track/files/text_input.h"

namespace framelane::track_files {

struct DetectionRow {
  uint64_t frame = 0;  ///< From 1.
  kernel::Detection detection{};
  std::vector<kernel::Keypoint> keypoints;
};

struct RowRules {
  uint64_t max_frames = 0;
  /// What every row must have. Unset, the first one decides.
  std::optional<int> keypoint_count;
};

/// The rows of MOTChallenge text, in the order in which they stand.
class DetectionRows {
 public:
  /// `name` is for messages.
  DetectionRows(TextInput input, std::string name, RowRules rules);

  /// Null at the end, and valid until the next call. Throws Error with the line and column.
  const DetectionRow* next();
  /// Throws Error with the line of the last row.
  [[noreturn]] void refuse(std::string code, std::string message, std::string fix) const;

  int keypoint_count() const { return rules_.keypoint_count.value_or(0); }
  bool can_rewind() const { return input_.can_rewind(); }
  void rewind();

 private:
  void split();
  bool is_header() const;
  void check_columns();
  double number(size_t column) const;
  uint64_t frame_number() const;
  void parse();
  [[noreturn]] void refuse_value(size_t column, std::string code, std::string_view expected,
                                 std::string fix) const;
  Location location() const;

  TextInput input_;
  std::string name_;
  RowRules rules_;
  std::string_view line_;
  std::vector<std::string_view> fields_;
  DetectionRow row_;
  bool has_met_text_ = false;
};

}  // namespace framelane::track_files
