// Text for records, whose own fields are numbers of a fixed size.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "framelane/frame.h"

namespace framelane {

/// A host attachment of a frame of records.
struct RecordText {
  static constexpr std::string_view kAttachmentName = "record-text";

  struct Field {
    std::string name;
    std::vector<std::string> values;  ///< UTF-8, one for each record.
  };

  /// Of the records that this belongs to. Attachments outlive the content that they came with.
  std::shared_ptr<const RecordLayout> layout;
  /// In JSON Lines these come before the layout's fields.
  std::vector<Field> fields;
  /// What stands for the frame where its bytes are written as they are.
  std::string plain;
};

/// Null unless `frame` is of records that have text.
inline const RecordText* text_of_records(const FrameData& frame) {
  const auto* records = std::get_if<RecordsFormat>(&frame.payload.format);
  const auto* text = frame.find<RecordText>();
  return records != nullptr && text != nullptr && text->layout == records->layout ? text : nullptr;
}

}  // namespace framelane
