#include "modules/io/write_steps.h"

#include <map>
#include <set>
#include <utility>

#include "framelane/record_text.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/name_claims.h"
#include "modules/io/writer_properties.h"

namespace framelane::io {
namespace {

/// Rows are collected, so that a narrow picture does not cost a system call for each.
void write_packed_planes(const ImageView& image, OutputFile& file) {
  constexpr size_t kChunkBytes = size_t{64} << 10;
  std::string chunk;
  for (int plane = 0; plane < info(image.format.pixels).plane_count; ++plane) {
    for (int y = 0; y < image.format.plane_height(plane); ++y) {
      chunk += as_text({image.planes[plane].row(y), image.format.row_bytes(plane)});
      if (chunk.size() < kChunkBytes) continue;
      file.write(chunk);
      chunk.clear();
    }
  }
  file.write(chunk);
}

void write_content(const FrameData& frame, const OutputFormat& format, OutputFile& file) {
  if (format.text_of != nullptr) return file.write(format.text_of(frame));
  if (const RecordText* text = text_of_records(frame)) return file.write(text->plain);
  write_packed(frame.payload, file);
}

/// Sees the frames in order, so that the first to want a name always gets it.
class ClaimStep final : public Step {
 public:
  ClaimStep(OutputTarget target, std::shared_ptr<StreamMarker> marker)
      : target_(std::move(target)), marker_(std::move(marker)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    const std::string path = target_.path_for(*frame);
    if (is_of_sequence(frame->info)) marker_->file_begun(frame->info.stream, path);
    try {
      claims_->claim(path);
    } catch (const Error&) {
      // One error stands for the thousands of a video's frames.
      if (!is_of_sequence(frame->info) || clashing_.insert(frame->info.stream).second) throw;
      return context.count_named("skipped", 1);
    }
    context.emit(std::move(frame));
  }

  void on_event(const Event& event, StepContext& context) override {
    marker_->on_event(event, context);
  }

 private:
  OutputTarget target_;
  std::shared_ptr<StreamMarker> marker_;
  std::set<uint32_t> clashing_;  // Streams that have had the error.
  std::shared_ptr<NameClaims> claims_ = NameClaims::for_new_writer();
};

class FilePerFrameStep final : public Step {
 public:
  FilePerFrameStep(OutputTarget target, OverwritePolicy policy,
                   std::shared_ptr<StreamMarker> marker)
      : target_(std::move(target)), policy_(std::move(policy)), marker_(std::move(marker)) {}

  void process(Frame frame, StepContext& context) override {
    const std::unique_ptr<OutputFile> file = OutputFile::open(target_.path_for(*frame), policy_);
    if (!file) return context.count_named("skipped", 1);
    write_content(*frame, target_.format(), *file);
    file->commit();
    if (is_of_sequence(frame->info)) marker_->file_written(frame->info.stream);
  }

 private:
  OutputTarget target_;
  OverwritePolicy policy_;
  std::shared_ptr<StreamMarker> marker_;
};

/// Opens its file for the first frame, so a run with no results replaces nothing.
class GatherStep final : public Step {
 public:
  GatherStep(OutputTarget target, const StepSetup& setup)
      : target_(std::move(target)), policy_(overwrite_policy(setup)), marker_(setup) {}

  StepTraits traits() const override {
    return {.kind = target_.is_stream() ? StepKind::Blocking : StepKind::Serial};
  }

  void process(Frame frame, StepContext& context) override {
    if (!std::exchange(opened_, true)) open(target_.path_for(*frame), frame->info.stream);
    if (!file_) return context.count_named("skipped", 1);
    if (frame->info.stream != first_stream_) marker_.spoil(first_stream_);
    try {
      write_content(*frame, target_.format(), *file_);
    } catch (...) {
      marker_.spoil(first_stream_);
      throw;
    }
  }

  void on_event(const Event& event, StepContext& context) override {
    marker_.on_event(event, context);
  }

  void finish(StepContext& /*context*/) override {
    if (!file_) return;
    with_fatal_errors([&] { std::exchange(file_, nullptr)->commit(); });
    if (!target_.is_stream()) marker_.file_written(first_stream_);
  }

 private:
  /// Every frame depends on the one file.
  template <class Action>
  static void with_fatal_errors(const Action& action) {
    try {
      action();
    } catch (const Error& error) {
      throw FatalError(error.diagnostic());
    }
  }

  void open(const std::string& path, uint32_t stream) {
    first_stream_ = stream;
    marker_.file_begun(stream, path);
    with_fatal_errors([&] {
      if (!target_.is_stream()) claims_->claim(path);
      file_ = OutputFile::open(path, policy_);
    });
  }

  OutputTarget target_;
  OverwritePolicy policy_;
  std::shared_ptr<NameClaims> claims_ = NameClaims::for_new_writer();
  StreamMarker marker_;  // For a file that holds one stream alone.
  uint32_t first_stream_ = 0;
  bool opened_ = false;
  std::unique_ptr<OutputFile> file_;
};

/// Gathers each sequence in a file of its own, and passes other frames on.
class SequenceStep final : public Step {
 public:
  SequenceStep(OutputTarget target, const StepSetup& setup)
      : target_(std::move(target)), policy_(overwrite_policy(setup)), marker_(setup) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& context) override {
    if (!is_of_sequence(frame->info)) return context.emit(std::move(frame));
    Sequence& sequence = sequences_[frame->info.stream];
    if (const std::string path = target_.path_for(*frame); path != sequence.path) {
      commit(sequence, context);
      sequence = {frame->info, path};
      marker_.file_begun(frame->info.stream, path);
      claims_->claim(path);
      sequence.file = OutputFile::open(path, policy_);
    }
    // A write that throws takes the file with it.
    std::unique_ptr<OutputFile> file = std::move(sequence.file);
    if (!file) return context.count_named("skipped", 1);
    write_content(*frame, target_.format(), *file);
    sequence.file = std::move(file);
  }

  void on_event(const Event& event, StepContext& context) override {
    marker_.on_event(event, context);
    if (event.kind != EventKind::EndStream) return;
    if (auto ended = sequences_.extract(event.info.stream)) commit(ended.mapped(), context);
  }

  void finish(StepContext& context) override {
    for (auto& [stream, sequence] : sequences_) commit(sequence, context);
  }

 private:
  struct Sequence {
    FrameInfo first;
    std::string path;
    std::unique_ptr<OutputFile> file;  // Null if it is skipped, or has failed.
  };

  void commit(Sequence& sequence, StepContext& context) {
    if (!sequence.file) return;
    try {
      std::exchange(sequence.file, nullptr)->commit();
      marker_.file_written(sequence.first.stream);
    } catch (const FatalError&) {
      throw;
    } catch (const Error& error) {
      context.fail(sequence.first, error.diagnostic());
    }
  }

  OutputTarget target_;
  OverwritePolicy policy_;
  std::shared_ptr<NameClaims> claims_ = NameClaims::for_new_writer();
  StreamMarker marker_;
  std::map<uint32_t, Sequence> sequences_;
};

}  // namespace

void write_packed(const Payload& payload, OutputFile& file) {
  if (payload.kind() == FrameKind::Image) return write_packed_planes(payload.image(), file);
  file.write(as_text(payload.bytes()));
}

Stages make_write_stages(const OutputTarget& target, const StepSetup& setup) {
  if (target.gathers()) return make_stages(std::make_unique<GatherStep>(target, setup));
  Stages stages;
  if (target.gathers_sequences()) stages.push_back(std::make_unique<SequenceStep>(target, setup));
  const auto marker = std::make_shared<StreamMarker>(setup);
  stages.push_back(std::make_unique<ClaimStep>(target, marker));
  stages.push_back(std::make_unique<FilePerFrameStep>(target, overwrite_policy(setup), marker));
  return stages;
}

}  // namespace framelane::io
