#include <fmt/core.h>

#include <cerrno>
#include <chrono>
#include <filesystem>
#include <set>
#include <thread>
#include <utility>

#include "framelane/module.h"
#include "modules/io/paths.h"
#include "modules/video/record/archive_survey.h"

namespace framelane::video {
namespace {

using Clock = std::chrono::steady_clock;

constexpr std::chrono::milliseconds kLongestSleep{50};

/// Each call does a little of a sweep, so that a run can be stopped at any time.
class SpaceStep final : public Step {
 public:
  explicit SpaceStep(const Properties& properties)
      : path_(io::resolve_user_path(properties.text("pathToWatch"))),
        upper_mark_(properties.integer("upperWaterMark")),
        lower_mark_(properties.integer("lowerWaterMark")),
        interval_(properties.number("interval")),
        idle_seconds_(properties.number("idle_time")),
        watches_(properties.flag("watch")) {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  bool produce(StepContext& context) override {
    if (sweep_) {
      if (!advance(*sweep_, context)) sweep_.reset();
      return sweep_ || !is_last_sweep_;
    }
    // For a module with no pins, this says that all the others have finished.
    const bool is_alone = context.stop_requested();
    is_last_sweep_ = is_alone && !watches_;
    if (is_last_sweep_ || !last_start_ || Clock::now() - *last_start_ >= interval_) {
      start_sweep(is_alone, context);
    } else {
      std::this_thread::sleep_for(kLongestSleep);
    }
    return true;
  }

 private:
  struct Sweep {
    ConfinedFolder archive;
    ArchiveSurvey survey;
    size_t recordings_tried = 0;
    uint64_t bytes_freed = 0;
  };

  void start_sweep(bool is_alone, StepContext& context) {
    const bool is_first = !std::exchange(last_start_, Clock::now());
    std::optional<ConfinedFolder> archive = ConfinedFolder::open(path_);
    if (archive) {
      sweep_ = Sweep{*std::move(archive)};
    } else if (errno != ENOENT || is_alone) {  // A recorder may yet make it.
      throw Error("E696", fmt::format("cannot watch '{}': {}", path_, io::error_text(errno)),
                  "Set pathToWatch to the folder that holds the recordings.");
    } else if (!is_first) {
      warn_once({.folder = "", .error = ENOENT}, context);
    }
  }

  /// Returns whether there is more to do.
  bool advance(Sweep& sweep, StepContext& context) {
    if (!sweep.survey.is_complete()) {
      const std::optional<Omission> omission = sweep.survey.visit_next_folder(sweep.archive);
      if (omission) warn_once(*omission, context);
      return true;
    }
    const uint64_t bytes = sweep.survey.bytes() - sweep.bytes_freed;
    if (sweep.survey.bytes() <= upper_mark_ || bytes <= lower_mark_) {
      has_warned_of_excess_ = false;
      return false;
    }
    if (sweep.recordings_tried == sweep.survey.recordings().size()) {
      if (!std::exchange(has_warned_of_excess_, true)) warn_of_excess(bytes, context);
      return false;
    }
    const StoredRecording& recording = sweep.survey.recordings()[sweep.recordings_tried++];
    if (free_space_of(sweep.archive, recording, context)) sweep.bytes_freed += recording.bytes;
    return true;
  }

  bool free_space_of(const ConfinedFolder& archive, const StoredRecording& recording,
                     StepContext& context) {
    try {
      const Deletion outcome = delete_recording(archive, recording, idle_seconds_);
      if (outcome == Deletion::Done) {
        context.count_named("deleted_files", 1);
        context.count_named("deleted_bytes", recording.bytes);
      }
      return outcome != Deletion::InUse;
    } catch (const Error& error) {
      if (!std::exchange(has_reported_refusal_, true)) context.report(error.diagnostic());
      context.count_named("refused_deletions", 1);
      return false;
    }
  }

  void warn_once(const Omission& omission, StepContext& context) {
    if (!omitted_folders_.insert(omission.folder).second) return;
    const bool is_mounted = omission.error == EXDEV;
    context.report(
        {.severity = Severity::Warning,
         .code = "W696",
         .message =
             fmt::format("'{}' is neither counted nor kept within bounds: {}",
                         (std::filesystem::path(path_) / omission.folder).native(),
                         is_mounted ? "it is another file system" : io::error_text(omission.error)),
         .fix = is_mounted ? "Give it an ArchiveSpaceManager of its own."
                           : "Check pathToWatch, and that this user may read the folder."});
  }

  void warn_of_excess(uint64_t bytes, StepContext& context) const {
    context.report({.severity = Severity::Warning,
                    .code = "W697",
                    .message = fmt::format("'{}' still holds {} bytes, above the lowerWaterMark of "
                                           "{}, and no recording is left that can be deleted",
                                           path_, bytes, lower_mark_),
                    .fix = "Move other files out of the folder, or raise the marks."});
  }

  const std::string path_;
  const uint64_t upper_mark_;
  const uint64_t lower_mark_;
  const std::chrono::duration<double> interval_;
  const double idle_seconds_;
  const bool watches_;
  std::optional<Sweep> sweep_;
  std::optional<Clock::time_point> last_start_;
  bool is_last_sweep_ = false;
  bool has_reported_refusal_ = false;
  bool has_warned_of_excess_ = false;  // Since the folder was last within its marks.
  std::set<std::string> omitted_folders_;
};

void configure(const Properties& properties, Pins& /*pins*/) {
  io::resolve_user_path(properties.text("pathToWatch"));
  const int64_t upper = properties.integer("upperWaterMark");
  const int64_t lower = properties.integer("lowerWaterMark");
  if (lower <= upper) return;
  throw Error("E690",
              fmt::format("'lowerWaterMark' is {}; expected at most 'upperWaterMark', which is {}",
                          lower, upper),
              "Swap the two marks.");
}

PropertySpec mark_property(std::string name, std::string help) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .key_class = KeyClass::Required,
          .min = 0,
          .help = std::move(help)};
}

std::vector<PropertySpec> properties() {
  return {{.name = "pathToWatch",
           .key_class = KeyClass::Required,
           .help = "A tree of recordings, or a folder with a tree for each camera."},
          mark_property("upperWaterMark", "Deleting starts once the folder holds more bytes."),
          mark_property("lowerWaterMark", "Deleting stops once it holds no more bytes than this."),
          {.name = "samplingFreq",
           .type = PropertyType::Int,
           .default_value = int64_t{60},
           .min = 1,
           .max = 1000,
           .help = "Has no effect: every file is measured."},
          {.name = "watch",
           .type = PropertyType::Bool,
           .default_value = false,
           .help = "Go on until stopped, even when no other module is running."},
          {.name = "interval",
           .type = PropertyType::Float,
           .default_value = 30.0,
           .min = 0.01,
           .max = 86'400,
           .help = "Seconds between two looks at the folder."},
          {.name = "idle_time",
           .type = PropertyType::Float,
           .default_value = 300.0,
           .min = 0,
           .help = "A camera's newest file is kept until it has not changed for these seconds, "
                   "since another program may be writing it."}};
}

const Registration kArchiveSpaceManager([](Registry& registry) {
  registry.add(
      {.name = "ArchiveSpaceManager",
       .category = Category::Utility,
       .help = "Deletes the oldest finished recordings when their folder grows too large.",
       .tags = {"function:manage", "function:storage", "backend:cpu"},
       .properties = properties(),
       .configure = configure,
       .probe = [](const Properties&) { return Facts{.frame_count = 0, .stream_count = 0}; },
       .create =
           [](const StepSetup& setup) {
             return make_stages(std::make_unique<SpaceStep>(setup.properties));
           }});
});

}  // namespace
}  // namespace framelane::video
