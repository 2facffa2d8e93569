#include "modules/track/files/detection_source.h"

#include <algorithm>
#include <bit>
#include <cstring>
#include <list>

#include "core/timestamp.h"
#include "framelane/detections.h"
#include "modules/io/paths.h"
#include "modules/track/files/detection_file.h"
#include "modules/track/files/sequence_info.h"

namespace framelane::track_files {
namespace {

constexpr double kUsualFps = 30;
/// Rooms are powers of two from this, so that a GPU meets few shapes of work.
constexpr size_t kLeastRoom = 16;

Payload to_payload(const FrameDetections& frame, std::shared_ptr<const RecordLayout> layout,
                   StepContext& context) {
  const size_t count = frame.detections.size();
  Payload payload =
      context.allocate(RecordsFormat{.layout = std::move(layout),
                                     .count = std::bit_ceil(std::max(count, kLeastRoom)),
                                     .has_header = true},
                       MemoryType::Host);
  std::ranges::fill(payload.bytes(), 0);
  const kernel::DetectionList list = detections_in(payload);
  list.count() = count;
  const kernel::Keypoint* keypoints = frame.keypoints.data();
  for (int index = 0; std::cmp_less(index, count); ++index, keypoints += list.keypoint_count) {
    list[index] = frame.detections[index];
    std::copy_n(keypoints, list.keypoint_count, list.keypoints(index));
  }
  return payload;
}

class DetectionSource final : public Step {
 public:
  explicit DetectionSource(SourceOptions options) : options_(std::move(options)) {}

  StepTraits traits() const override {
    return {.kind = options_.inputs.is_pipe ? StepKind::Blocking : StepKind::Serial};
  }

  bool produce(StepContext& context) override try {
    context_ = &context;
    if (streams_.size() < options_.streams && !options_.selection->is_empty()) {
      open_next();
      return true;
    }
    if (streams_.empty()) return false;
    if (send_frame(streams_.front())) {
      streams_.splice(streams_.end(), streams_, streams_.begin());
    } else {
      context.emit_event({EventKind::EndStream, streams_.front().info});
      streams_.pop_front();
    }
    return true;
  } catch (const TextInput::Stopped&) {
    return false;
  }

 private:
  struct Stream {
    FrameInfo info;  // Of the next frame.
    double fps = kUsualFps;
    uint64_t least_length = 1;
    std::unique_ptr<DetectionFile> file;
    std::shared_ptr<const RecordLayout> layout;
  };

  void open_next() {
    const io::FileList& files = *options_.inputs.files;
    if (options_.selection->taken() == 0)
      files.report_passed_over("no .txt, .csv or .tsv file", *context_);
    const size_t position = options_.selection->take();
    Stream stream{.info = {.stream = options_.first_stream + static_cast<uint32_t>(position),
                           .source = std::make_shared<Source>(source_of(files, position))}};
    try {
      open(stream);
    } catch (const Error& error) {
      return context_->fail(stream.info, error.diagnostic());
    }
    context_->emit_event({EventKind::BeginStream, stream.info});
    streams_.push_back(std::move(stream));
  }

  void open(Stream& stream) {
    const DetectionInputs& inputs = options_.inputs;
    const std::string& path = stream.info.source->path;
    TextInput input(inputs.is_standard_input ? std::string(io::kStandardStream) : path,
                    [this] { return context_->stop_requested(); });
    stream.file =
        std::make_unique<DetectionFile>(DetectionRows(std::move(input), path, inputs.rules));
    stream.layout = detection_layout(stream.file->keypoint_count());

    const SequenceInfo sequence = inputs.is_standard_input
                                      ? SequenceInfo{}
                                      : find_sequence_info(path, inputs.rules.max_frames);
    for (const Diagnostic& warning : sequence.warnings) context_->report(warning);
    stream.fps = options_.fps.value_or(sequence.fps.value_or(kUsualFps));
    stream.least_length = sequence.length.value_or(1);
    if (stream.file->has_rows_left()) return;
    context_->report({.severity = Severity::Warning,
                      .code = "W425",
                      .location = {.path = path},
                      .message = "the file has no rows, so nothing is detected in it"});
  }

  /// False at the stream's end.
  bool send_frame(Stream& stream) {
    FrameInfo& info = stream.info;
    if (!stream.file->has_rows_left() && info.index >= stream.least_length) return false;
    info.timestamp_ns = nearest_timestamp(static_cast<double>(info.index) * 1e9 / stream.fps);
    info.duration_ns = nearest_timestamp(1e9 / stream.fps);
    try {
      context_->emit(
          make_frame({.info = info,
                      .payload = to_payload(stream.file->next_frame(), stream.layout, *context_)}));
    } catch (const Error&) {
      context_->fail(info, diagnose_current_exception());
      return false;
    }
    ++info.index;
    return true;
  }

  const SourceOptions options_;
  StepContext* context_ = nullptr;  // Of the call in progress.
  std::list<Stream> streams_;       // The one whose turn it is comes first.
};

}  // namespace

Source source_of(const io::FileList& files, size_t position) {
  Source source = files.source(position);
  const io::PathParts parts = io::split_path(io::without_compression(source.path));
  source.name = parts.stem;
  source.extension = parts.extension;
  return source;
}

std::unique_ptr<Step> make_detection_source(SourceOptions options) {
  return std::make_unique<DetectionSource>(std::move(options));
}

}  // namespace framelane::track_files
