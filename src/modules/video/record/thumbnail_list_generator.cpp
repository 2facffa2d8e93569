// ThumbnailListGenerator, and the two modules that it puts around Resize and the JPEG encoder.

#include <chrono>
#include <utility>

#include "core/output_file.h"
#include "framelane/module.h"
#include "modules/io/name_claims.h"
#include "modules/io/paths.h"

namespace framelane::video {
namespace {

class ThrottleStep final : public Step {
 public:
  explicit ThrottleStep(double seconds) : interval_(seconds) {}

  StepTraits traits() const override { return {.kind = StepKind::Serial, .keeps_frames = true}; }

  void process(Frame frame, StepContext& context) override {
    const auto now = std::chrono::steady_clock::now();
    if (held_) context.count_named("skipped", 1);
    held_ = std::move(frame);
    if (last_sent_ && now - *last_sent_ < interval_) return;
    last_sent_ = now;
    send_held(context);
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::EndStream && held_ && held_->info.stream == event.info.stream) {
      send_held(context);
    }
  }

  void finish(StepContext& context) override { send_held(context); }

 private:
  void send_held(StepContext& context) {
    if (held_) context.emit(std::exchange(held_, nullptr));
  }

  const std::chrono::duration<double> interval_;
  std::optional<std::chrono::steady_clock::time_point> last_sent_;
  Frame held_;
};

class SnapshotStep final : public Step {
 public:
  explicit SnapshotStep(const StepSetup& setup)
      : path_(io::resolve_user_path(setup.properties.text("path"))),
        policy_{.is_protected = setup.is_input_file} {}

  StepTraits traits() const override { return {.kind = StepKind::Blocking}; }

  void process(Frame frame, StepContext& /*context*/) override {
    try {
      if (!std::exchange(has_claimed_, true)) claims_->claim(path_);
      const std::unique_ptr<OutputFile> file = OutputFile::open(path_, policy_);
      file->write(as_text(frame->payload.bytes()));
      file->commit();
    } catch (const Error& error) {
      throw FatalError(error.diagnostic());  // Every frame would meet it.
    }
    // The file is ours now, though it may have been given the number of an input that is gone.
    policy_.is_protected = nullptr;
  }

 private:
  const std::string path_;
  OverwritePolicy policy_;
  const std::shared_ptr<io::NameClaims> claims_ = io::NameClaims::for_new_writer();
  bool has_claimed_ = false;
};

PropertySpec interval_property() {
  return {
      .name = "interval",
      .type = PropertyType::Float,
      .default_value = 1.0,
      .min = 0,
      .help = "The fewest seconds, by the clock, between two pictures. The last is always used."};
}

PropertySpec path_property(std::string name) {
  return {.name = std::move(name),
          .key_class = KeyClass::Required,
          .help = "The JPEG file, which is replaced whole each time."};
}

PropertySpec side_property(std::string name) {
  return {.name = std::move(name),
          .type = PropertyType::Int,
          .default_value = int64_t{128},
          .min = 16,
          .max = 1024,
          .help = "In pixels."};
}

ModuleSchema throttle_schema() {
  return {
      .name = "Throttle",
      .category = Category::Utility,
      .help = "Passes on a picture now and then, and the last one, and drops the others.",
      .tags = {"function:flow", "backend:cpu", "media:video"},
      .pins = {.inputs = {{.name = "input", .kinds = {FrameKind::Image}, .memory = PinMemory::Any}},
               .outputs = {{.name = "output", .memory = PinMemory::Any}}},
      .properties = {interval_property()},
      .create = [](const StepSetup& setup) {
        return make_stages(std::make_unique<ThrottleStep>(setup.properties.number("interval")));
      }};
}

ModuleSchema snapshot_schema() {
  return {.name = "SnapshotWriter",
          .category = Category::Sink,
          .help = "Keeps the latest picture in one JPEG file, which is never seen half written.",
          .tags = {"function:write", "backend:cpu", "media:image", "format:jpeg"},
          .pins = {.inputs = {{.name = "input",
                               .kinds = {FrameKind::Encoded},
                               .codec = "jpeg",
                               .memory = PinMemory::Host}}},
          .properties = {path_property("path")},
          .create = [](const StepSetup& setup) {
            return make_stages(std::make_unique<SnapshotStep>(setup));
          }};
}

std::vector<CompositePart> expand(const Properties& properties, const Facts& /*facts*/) {
  std::vector<CompositePart> parts{
      {"throttle", "Throttle"}, {"resize", "Resize"}, {"write", "SnapshotWriter"}};
  parts[0].properties.set("interval", properties.number("interval"));
  parts[1].properties.set("width", properties.integer("thumbnailWidth"));
  parts[1].properties.set("height", properties.integer("thumbnailHeight"));
  parts[2].properties.set("path", properties.text("fileToStore"));
  return parts;
}

ModuleSchema thumbnail_schema() {
  return {.name = "ThumbnailListGenerator",
          .category = Category::Sink,
          .help = "Keeps a small JPEG of a stream's latest picture.",
          .tags = {"function:generate", "function:thumbnail", "backend:cpu", "media:image"},
          .pins = {.inputs = {{.name = "input",
                               .kinds = {FrameKind::Image},
                               .memory = PinMemory::Host}}},
          .properties = {path_property("fileToStore"), side_property("thumbnailWidth"),
                         side_property("thumbnailHeight"), interval_property()},
          .expand = expand};
}

const Registration kThumbnailListGenerator([](Registry& registry) {
  registry.add(throttle_schema());
  registry.add(snapshot_schema());
  registry.add(thumbnail_schema());
});

}  // namespace
}  // namespace framelane::video
