#pragma once

#include <memory>
#include <optional>

#include "framelane/step.h"
#include "modules/io/file_list.h"
#include "modules/track/files/detection_rows.h"

namespace framelane::track_files {

/// What DetectionReader's probe finds.
struct DetectionInputs {
  std::shared_ptr<const io::FileList> files;
  bool is_standard_input = false;
  bool is_pipe = false;
  RowRules rules;
};

struct SourceOptions {
  DetectionInputs inputs;
  std::shared_ptr<InputSelection> selection;
  std::optional<double> fps;  ///< Overrules each file's seqinfo.ini.
  size_t streams = 1;         ///< How many files take turns.
  uint32_t first_stream = 0;
};

/// The file at `position`, named without any `.gz` or `.xz`.
Source source_of(const io::FileList& files, size_t position);

/// Sends each file as a stream. One that fails is named, and the others go on.
std::unique_ptr<Step> make_detection_source(SourceOptions options);

}  // namespace framelane::track_files
