#include "modules/io/write_steps.h"

#include <map>
#include <set>
#include <utility>

#include "framelane/record_text.h"
#include "modules/io/name_claims.h"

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
  explicit ClaimStep(OutputTarget target) : target_(std::move(target)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    try {
      claims_->claim(target_.path_for(*frame));
    } catch (const Error&) {
      // One error stands for the thousands of a video's frames.
      if (!is_of_sequence(frame->info) || clashing_.insert(frame->info.stream).second) throw;
      return context.count_named("skipped", 1);
    }
    context.emit(std::move(frame));
  }

 private:
  OutputTarget target_;
  std::set<uint32_t> clashing_;  // Streams that have had the error.
  std::shared_ptr<NameClaims> claims_ = NameClaims::for_new_writer();
};

class FilePerFrameStep final : public Step {
 public:
  FilePerFrameStep(OutputTarget target, OverwritePolicy policy)
      : target_(std::move(target)), policy_(std::move(policy)) {}

  void process(Frame frame, StepContext& context) override {
    const std::unique_ptr<OutputFile> file = OutputFile::open(target_.path_for(*frame), policy_);
    if (!file) return context.count_named("skipped", 1);
    write_content(*frame, target_.format(), *file);
    file->commit();
  }

 private:
  OutputTarget target_;
  OverwritePolicy policy_;
};

/// Opens its file for the first frame, so a run with no results replaces nothing.
class GatherStep final : public Step {
 public:
  GatherStep(OutputTarget target, OverwritePolicy policy)
      : target_(std::move(target)), policy_(std::move(policy)) {}

  StepTraits traits() const override {
    return {.kind = target_.is_stream() ? StepKind::Blocking : StepKind::Serial};
  }

  void process(Frame frame, StepContext& context) override {
    if (!std::exchange(opened_, true)) open(target_.path_for(*frame));
    if (!file_) return context.count_named("skipped", 1);
    write_content(*frame, target_.format(), *file_);
  }

  void finish(StepContext& /*context*/) override {
    if (file_) with_fatal_errors([&] { std::exchange(file_, nullptr)->commit(); });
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

  void open(const std::string& path) {
    with_fatal_errors([&] {
      if (!target_.is_stream()) claims_->claim(path);
      file_ = OutputFile::open(path, policy_);
    });
  }

  OutputTarget target_;
  OverwritePolicy policy_;
  std::shared_ptr<NameClaims> claims_ = NameClaims::for_new_writer();
  bool opened_ = false;
  std::unique_ptr<OutputFile> file_;
};

/// Gathers each sequence in a file of its own, and passes other frames on.
class SequenceStep final : public Step {
 public:
  SequenceStep(OutputTarget target, OverwritePolicy policy)
      : target_(std::move(target)), policy_(std::move(policy)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial}; }

  void process(Frame frame, StepContext& context) override {
    if (!is_of_sequence(frame->info)) return context.emit(std::move(frame));
    Sequence& sequence = sequences_[frame->info.stream];
    if (const std::string path = target_.path_for(*frame); path != sequence.path) {
      commit(sequence, context);
      sequence = {frame->info, path};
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

  static void commit(Sequence& sequence, StepContext& context) {
    try {
      if (sequence.file) std::exchange(sequence.file, nullptr)->commit();
    } catch (const FatalError&) {
      throw;
    } catch (const Error& error) {
      context.fail(sequence.first, error.diagnostic());
    }
  }

  OutputTarget target_;
  OverwritePolicy policy_;
  std::shared_ptr<NameClaims> claims_ = NameClaims::for_new_writer();
  std::map<uint32_t, Sequence> sequences_;
};

}  // namespace

void write_packed(const Payload& payload, OutputFile& file) {
  if (payload.kind() == FrameKind::Image) return write_packed_planes(payload.image(), file);
  file.write(as_text(payload.bytes()));
}

Stages make_write_stages(const OutputTarget& target, const OverwritePolicy& policy) {
  if (target.gathers()) return make_stages(std::make_unique<GatherStep>(target, policy));
  Stages stages;
  if (target.gathers_sequences()) stages.push_back(std::make_unique<SequenceStep>(target, policy));
  stages.push_back(std::make_unique<ClaimStep>(target));
  stages.push_back(std::make_unique<FilePerFrameStep>(target, policy));
  return stages;
}

}  // namespace framelane::io
