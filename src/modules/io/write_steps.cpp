#include "modules/io/write_steps.h"

#include <fmt/format.h>

#include <filesystem>
#include <mutex>

#include "modules/io/fingerprint_set.h"
#include "modules/io/record_json.h"

namespace framelane::io {
namespace {

/// The output names that a run has used. Thread-safe.
class NameClaims {
 public:
  /// A run makes all its steps before a frame moves, so writers share a table until it is used.
  static std::shared_ptr<NameClaims> for_new_writer() {
    static std::mutex mutex;
    static std::weak_ptr<NameClaims> latest;
    const std::lock_guard lock(mutex);
    std::shared_ptr<NameClaims> claims = latest.lock();
    if (!claims || !claims->empty()) latest = claims = std::make_shared<NameClaims>();
    return claims;
  }

  /// Throws Error if the name is taken.
  void claim(const std::string& path) {
    const std::string key = (working_folder_ / path).lexically_normal().string();
    const std::lock_guard lock(mutex_);
    if (names_.insert(key)) return;
    throw Error("E611",
                fmt::format("'{}' is already the name of an earlier output, which is kept", path),
                "Make the names differ with {name}, {ext}, {dir} or {index} in the path.");
  }

 private:
  static std::filesystem::path working_folder() {
    std::error_code ignored;
    return std::filesystem::current_path(ignored);
  }

  bool empty() {
    const std::lock_guard lock(mutex_);
    return names_.empty();
  }

  const std::filesystem::path working_folder_ = working_folder();
  std::mutex mutex_;
  FingerprintSet names_;
};

std::string_view as_text(const uint8_t* bytes, size_t size) {
  return {reinterpret_cast<const char*>(bytes), size};
}

/// Rows are collected, so that a narrow picture does not cost a system call for each.
void write_packed_planes(const ImageView& image, OutputFile& file) {
  constexpr size_t kChunkBytes = size_t{64} << 10;
  std::string chunk;
  for (int plane = 0; plane < info(image.format.pixels).plane_count; ++plane) {
    for (int y = 0; y < image.format.plane_height(plane); ++y) {
      chunk += as_text(image.planes[plane].row(y), image.format.row_bytes(plane));
      if (chunk.size() < kChunkBytes) continue;
      file.write(chunk);
      chunk.clear();
    }
  }
  file.write(chunk);
}

void write_content(const FrameData& frame, const OutputFormat& format, OutputFile& file) {
  if (format.kinds.contains(FrameKind::Records)) return file.write(records_to_json_line(frame));
  if (frame.payload.kind() == FrameKind::Image) {
    return write_packed_planes(frame.payload.image(), file);
  }
  const std::span<const uint8_t> bytes = frame.payload.bytes();
  file.write(as_text(bytes.data(), bytes.size()));
}

/// Sees the frames in order, so that the first to want a name always gets it.
class ClaimStep final : public Step {
 public:
  explicit ClaimStep(OutputTarget target) : target_(std::move(target)) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .cheap = true}; }

  void process(Frame frame, StepContext& context) override {
    claims_->claim(target_.path_for(*frame));
    context.emit(std::move(frame));
  }

 private:
  OutputTarget target_;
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

}  // namespace

Stages make_write_stages(const OutputTarget& target, const OverwritePolicy& policy) {
  if (target.gathers()) return make_stages(std::make_unique<GatherStep>(target, policy));
  return make_stages(std::make_unique<ClaimStep>(target),
                     std::make_unique<FilePerFrameStep>(target, policy));
}

}  // namespace framelane::io
