// Small files that a run reads: detections, marks and indexes.

#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "core/family_index.h"
#include "fuzz/check.h"
#include "modules/io/finished_outputs.h"
#include "modules/track/files/detection_file.h"
#include "modules/track/files/sequence_info.h"

namespace framelane::fuzz {
namespace {

constexpr uint64_t kMostFrames = 1000;

bool check_detections(std::string_view content) {
  const std::string path = temporary_file("det.txt", content);
  const auto open_rows = [&] {
    return track_files::DetectionRows(track_files::TextInput(path), path, {kMostFrames});
  };
  std::vector<size_t> counts;
  track_files::DetectionRows rows = open_rows();
  while (const track_files::DetectionRow* row = rows.next()) {
    require(row->frame >= 1 && row->frame <= kMostFrames, "a frame is within the limit");
    counts.resize(std::max<size_t>(counts.size(), row->frame));
    ++counts[row->frame - 1];
  }
  track_files::DetectionFile file(open_rows());
  for (const size_t count : counts) {
    const track_files::FrameDetections& frame = file.next_frame();
    require(frame.detections.size() == count, "a frame has its rows");
    require(frame.keypoints.size() == count * file.keypoint_count(), "each has its keypoints");
  }
  require(!file.has_rows_left(), "no row is left over");
  return true;
}

bool check_sequence_info(std::string_view content) {
  temporary_file("seqinfo.ini", content);
  const auto info = surely("a bad file is only a warning", [] {
    return track_files::find_sequence_info(temporary_path("det.txt"), kMostFrames);
  });
  for (const Diagnostic& warning : info.warnings) check_diagnostic(warning);
  require(!info.fps || (*info.fps >= track_files::kLeastFps && *info.fps <= track_files::kMostFps),
          "the rate is in range");
  require(!info.length || (*info.length >= 1 && *info.length <= kMostFrames), "so is the length");
  return info.fps || info.length;
}

/// The mark of an output of 4 bytes that was written 5 seconds into 1970.
bool check_resume_mark(std::string_view mark) {
  require(!io::is_whole_file(temporary_file("cut.pdf", "%PDF" + std::string(mark) + "12345678")),
          "a file with no ending is not whole");
  const std::string path = temporary_file("clip.mp4", "clip");
  constexpr std::array<timespec, 2> kTimes{{{.tv_sec = 5}, {.tv_sec = 5}}};
  require(utimensat(AT_FDCWD, path.c_str(), kTimes.data(), 0) == 0, "a file's time can be set");
  temporary_file(".clip.mp4.finished", mark);
  const std::optional<uint64_t> count = io::marked_file_count(path);
  require(!count || mark == std::to_string(*count) + " 4 5\n", "only the file's own mark counts");
  return count.has_value();
}

bool check_family_index(std::string_view content) {
  const FamilyIndex index = read_family_index(temporary_file("a.family.json", content));
  const std::string path = temporary_file("b.family.json", "");
  const FamilyIndex again = surely("an index can be written and read again", [&] {
    write_family_index(index, path);
    return read_family_index(path);
  });
  require(again.family == index.family && again.library == index.library &&
              again.modules.size() == index.modules.size(),
          "it is the same");
  return true;
}

const CheckTable kTextFileChecks{{"detections", check_detections},
                                 {"seqinfo", check_sequence_info},
                                 {"resume-mark", check_resume_mark},
                                 {"family-index", check_family_index}};

}  // namespace
}  // namespace framelane::fuzz
