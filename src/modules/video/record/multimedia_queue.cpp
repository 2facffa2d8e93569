#include <fmt/core.h>
#include <sys/stat.h>

#include <map>
#include <utility>

#include "core/property_specs.h"
#include "framelane/input_selection.h"
#include "framelane/module.h"
#include "modules/io/paths.h"
#include "modules/video/record/range_exporter.h"
#include "modules/video/record/tree_layout.h"

namespace framelane::video {
namespace {

constexpr Moment kPresent{.base = Moment::Base::Present};

/// A file that is touched to say that something has happened.
class Trigger {
 public:
  explicit Trigger(std::string path) : path_(std::move(path)), seen_(change_time()) {}

  /// Whether it was made or changed since the last call.
  bool has_fired() {
    const std::optional<Time> time = change_time();
    return std::exchange(seen_, time) != time && time;
  }

 private:
  using Time = std::pair<int64_t, int64_t>;

  std::optional<Time> change_time() const {
    struct stat status {};
    if (stat(path_.c_str(), &status) != 0) return std::nullopt;
    return Time(status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  }

  std::string path_;
  std::optional<Time> seen_;
};

HistoryLimits limits_of(const Properties& properties) {
  const bool is_time = properties.flag("isMapDelayInTime");
  const int64_t length =
      properties.integer(properties.has("lowerWaterMark") ? "lowerWaterMark" : "queueLength");
  return {.length = is_time ? length * kMillisecondNs : length,
          .length_is_time = is_time,
          .bytes = static_cast<size_t>(properties.integer("max_bytes"))};
}

class QueueStep final : public Step {
 public:
  explicit QueueStep(const Properties& properties) : limits_(limits_of(properties)) {
    const MomentRange range = read_range(properties, "start", "end");
    const auto is_past = [](const std::optional<Moment>& moment) {
      return moment && moment->base == Moment::Base::Present && moment->offset_ns < 0;
    };
    if (properties.has("trigger")) {
      trigger_.emplace(io::resolve_user_path(properties.text("trigger")));
      on_trigger_ = {range.from, range.to.value_or(kPresent)};
    } else if (is_past(range.from) || is_past(range.to)) {
      at_end_ = range;
    } else if (range.from || range.to) {
      at_start_ = range;
    }
  }

  StepTraits traits() const override {
    return {.kind = StepKind::Serial, .keeps_frames = true, .takes_side_tracks = true};
  }

  void process(Frame frame, StepContext& context) override {
    const auto [stream, is_new] = streams_.try_emplace(frame->info.stream, limits_);
    if (is_new && streams_.size() == 1) warn_if_history_is_too_short(context);
    if (is_new && at_start_) stream->second.request(*at_start_, context);
    stream->second.add(frame, context);
    if (trigger_ && !frame->info.auxiliary && trigger_->has_fired()) request(on_trigger_, context);
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind != EventKind::EndStream) return;
    if (const auto ended = streams_.extract(event.info.stream)) end(ended.mapped(), context);
  }

  void finish(StepContext& context) override {
    for (auto& [id, stream] : streams_) end(stream, context);
  }

  bool on_command(const Command& command, StepContext& context) override {
    if (command.name == "export") {
      const MomentRange range = read_range(command.arguments, "start", "end");
      if (streams_.empty()) at_start_ = range;
      request(range, context);
    } else if (command.name == "stop") {
      at_start_.reset();
      for (auto& [id, stream] : streams_) stream.stop(context);
    } else {
      return false;
    }
    return true;
  }

 private:
  /// At once, since by the first event it is too late.
  void warn_if_history_is_too_short(StepContext& context) const {
    const std::optional<Moment>& from = on_trigger_.from;
    if (!from || from->base != Moment::Base::Present || !limits_.length_is_time ||
        -from->offset_ns <= limits_.length) {
      return;
    }
    context.report(
        {.severity = Severity::Warning,
         .code = "W695",
         .message = "exports will start late: 'start' lies further back than queueLength",
         .fix = fmt::format("Set queueLength={}.", -from->offset_ns / kMillisecondNs)});
  }

  void request(const MomentRange& range, StepContext& context) {
    for (auto& [id, stream] : streams_) stream.request(range, context);
  }

  void end(RangeExporter& stream, StepContext& context) const {
    if (at_end_) stream.request(*at_end_, context);
    stream.finish(context);
  }

  const HistoryLimits limits_;
  std::optional<Trigger> trigger_;
  MomentRange on_trigger_;
  std::optional<MomentRange> at_start_;
  std::optional<MomentRange> at_end_;
  std::map<uint32_t, RangeExporter> streams_;
};

std::vector<PropertySpec> properties() {
  return {
      integer_property("queueLength", 10'000, 1, 86'400'000, "How much history is kept at least."),
      {.name = "lowerWaterMark",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .max = 86'400'000,
       .help = "Another name for queueLength."},
      {.name = "isMapDelayInTime",
       .type = PropertyType::Bool,
       .default_value = true,
       .help = "Whether queueLength is in milliseconds. Otherwise it counts pictures."},
      integer_property("max_bytes", int64_t{1} << 30, 1, 1e15,
                       "The most that one stream's history holds."),
      moment_property("start", "Where an export begins"),
      moment_property("end", "Where an export ends"),
      {.name = "trigger",
       .key_class = KeyClass::Derived,
       .help = "A file. Each time it is touched, the range from start to end is exported."},
      integer_property("tolerance", 5000, 0, 100'000,
                       "Has no effect: an export loses nothing, however slowly it is taken."),
      integer_property(
          "mmqFps", 24, 1, 120,
          "Has no effect: an export goes as fast as it is taken, and keeps its times.")};
}

const Registration kMultimediaQueueXform([](Registry& registry) {
  registry.add(
      {.name = "MultimediaQueueXform",
       .category = Category::Utility,
       .help = "Keeps the recent past of each stream, and sends only the ranges of time "
               "that it is asked for.",
       .tags = {"function:buffer", "function:queue", "backend:cpu", "media:video"},
       .pins = {.inputs = {{.name = "input", .kinds = kAnyKind, .memory = PinMemory::Host}},
                .outputs = {{.name = "output", .memory = PinMemory::Host}}},
       .properties = properties(),
       .configure = [](const Properties& properties,
                       Pins&) { read_range(properties, "start", "end"); },
       .probe = [](const Properties&) { return facts_with({.remembers_frames = true}); },
       .create =
           [](const StepSetup& setup) {
             return make_stages(std::make_unique<QueueStep>(setup.properties));
           }});
});

}  // namespace
}  // namespace framelane::video
