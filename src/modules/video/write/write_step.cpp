#include "modules/video/write/write_step.h"

#include <fmt/core.h>

#include <utility>

#include "core/property_specs.h"
#include "modules/io/finished_outputs.h"
#include "modules/io/name_claims.h"
#include "modules/io/posix_file.h"
#include "modules/video/av/per_stream.h"
#include "modules/video/write/segmenter.h"

namespace framelane::video {
namespace {

class WriteStep final : public Step {
 public:
  WriteStep(WriteOptions options, const StepSetup& setup)
      : options_(std::move(options)),
        is_input_file_(setup.is_input_file),
        has_one_stream_(setup.facts.stream_count <= 1),
        marker_(setup) {}

  StepTraits traits() const override {
    return {.kind = options_.is_stream ? StepKind::Blocking : StepKind::PerStream,
            .takes_side_tracks = options_.sound};
  }

  void process(Frame frame, StepContext& context) override {
    Stream& stream = streams_[frame->info.stream];
    if (stream.has_failed) return;
    stream.has_video |= !frame->info.is_side_track();
    if (!stream.files) begin(stream, frame->info);
    guarded(stream, context, [&] {
      for (Packet& packet : stream.adapter.timed_packets_of(frame)) {
        if (packet.is_video()) packet.follows_jump |= std::exchange(stream.was_flushed, false);
        if (packet.is_video() && !std::exchange(stream.has_begun, true))
          check_first(packet, stream);
        stream.files->write(packet);
      }
    });
  }

  void on_event(const Event& event, StepContext& context) override {
    marker_.on_event(event, context);
    if (event.kind == EventKind::Gap) streams_[event.info.stream].has_gaps = true;
    if (event.kind == EventKind::Flush) streams_[event.info.stream].was_flushed = true;
    if (event.kind != EventKind::EndStream) return;
    if (const auto ended = streams_.take(event.info.stream)) close(*ended, context);
  }

  void finish(StepContext& context) override {
    for (const auto& [id, stream] : streams_.take_all()) close(*stream, context);
  }

 private:
  struct Stream {
    FrameInfo info;
    StepContext* context = nullptr;  // Of the call in progress.
    PacketAdapter adapter;
    std::optional<Segmenter> files;
    std::string replaced_input;  // The open file's path, if that is the name of an input.
    uint64_t file_count = 0;
    bool has_video = false;
    bool has_begun = false;
    bool has_gaps = false;
    bool has_failed = false;
    bool was_flushed = false;  // Since the last packet of video.
  };

  void begin(Stream& stream, const FrameInfo& first) {
    stream.info = first;
    stream.files.emplace(
        SegmenterOptions{.segment_ns = options_.segment_ns,
                         .sound = options_.sound,
                         .open = [this, &stream](const Packet& key, uint64_t number) {
                           return open(stream, key, number);
                         }});
  }

  /// A live stream is always joined between key frames.
  static void check_first(const Packet& picture, const Stream& stream) {
    if (picture.is_key() || picture.is_hidden() || picture.track->live) return;
    stream.context->report(
        {.severity = Severity::Warning,
         .code = "W668",
         .location = {.path = describe(stream.info)},
         .message = "the pictures before the first key frame cannot be shown, and are left out",
         .fix = "Check that the start of the source is whole."});
  }

  bool is_input(const std::string& path) const {
    struct stat status {};
    return stat(path.c_str(), &status) == 0 && is_input_file_(io::identity_of(status));
  }

  std::unique_ptr<VideoFile> open(Stream& stream, const Packet& key, uint64_t number) {
    auto [path, muxer, metadata] = options_.place(stream.info, key, number);
    if (path != "/dev/null") claims_->claim(path);
    const bool replaces_input = is_input(path);
    std::unique_ptr<VideoFile> file = VideoFile::open(
        path, options_.policy,
        {.container = std::move(muxer),
         .metadata = std::move(metadata),
         .flush_interval_ns = options_.flush_ns,
         .should_give_up = [&stream] { return stream.context->stop_requested(); },
         .sound = options_.sound,
         .keeps_early_sound = number == 0 && !key.track->live,
         .report = [&stream](Diagnostic note) { stream.context->report(std::move(note)); }},
        replaces_input ? Naming::OnceComplete : Naming::OncePlayable);
    marker_.file_begun(stream.info.stream, path);
    stream.file_count += file && !options_.is_stream ? 1 : 0;
    stream.replaced_input = file && replaces_input ? path : "";
    stream.context->count_named(file ? "files" : "skipped", 1);
    return file;
  }

  void close(Stream& stream, StepContext& context) {
    if (stream.has_failed || !stream.has_video) return;
    if (!stream.replaced_input.empty() && (stream.has_gaps || context.stop_requested())) {
      return context.report(
          {.severity = Severity::Warning,
           .code = "W669",
           .message = fmt::format("the input '{}' is kept, because the new video is not whole",
                                  stream.replaced_input),
           .fix = "To keep a part of a video, write it under another name."});
    }
    guarded(stream, context, [&] {
      if (stream.files->close()) return;
      throw Error("E668", "the video has no key frame that a file could start with",
                  "Check that the source is whole, or let it run for longer.");
    });
    if (!stream.has_failed) marker_.file_written(stream.info.stream, stream.file_count);
  }

  /// A stream fails once.
  template <class Action>
  void guarded(Stream& stream, StepContext& context, const Action& action) const {
    stream.context = &context;
    try {
      action();
    } catch (const std::exception&) {
      stream.has_failed = true;
      stream.files.reset();
      Diagnostic diagnostic = diagnose_current_exception();
      if (has_one_stream_) throw FatalError(std::move(diagnostic));
      context.fail(stream.info, std::move(diagnostic));
    }
  }

  const WriteOptions options_;
  const std::function<bool(const FileIdentity&)> is_input_file_;
  const bool has_one_stream_;
  const std::shared_ptr<io::NameClaims> claims_ = io::NameClaims::for_new_writer();
  io::StreamMarker marker_;
  PerStream<Stream> streams_;
};

}  // namespace

PropertySpec segment_property(std::string help) {
  return derived_property("segment", PropertyType::Float, std::move(help), 0.01, 1e6);
}

PropertySpec flush_property(std::string name) {
  return {.name = std::move(name),
          .type = PropertyType::Float,
          .default_value = 1.0,
          .min = 0,
          .max = 60,
          .help = "The seconds of video between the points up to which a killed run's file plays."};
}

std::unique_ptr<Step> make_write_step(WriteOptions options, const StepSetup& setup) {
  return std::make_unique<WriteStep>(std::move(options), setup);
}

}  // namespace framelane::video
