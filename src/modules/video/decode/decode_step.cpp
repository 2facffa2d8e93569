#include "modules/video/decode/decode_step.h"

#include <algorithm>
#include <map>
#include <mutex>

#include "modules/video/decode/stream_decoder.h"

namespace framelane::video {
namespace {

/// A call waits for its picture, so this is how many streams the hardware works on at once.
constexpr int kHardwareThreads = 32;

class DecodeStep final : public Step {
 public:
  DecodeStep(const StepSetup& setup, HardwareFactory hardware, DecodeHooks hooks)
      : settings_{.threads = static_cast<int>(setup.properties.integer("threads")),
                  .cores = setup.threads,
                  .max_pixels = setup.properties.integer("max_pixels"),
                  .hardware = std::move(hardware),
                  .hooks = std::move(hooks)},
        software_streams_(static_cast<int>(setup.properties.integer("software_streams"))),
        sender_(setup) {}

  StepTraits traits() const override {
    if (!settings_.hardware) return {.kind = StepKind::PerStream};
    return {.kind = StepKind::PerStream, .max_concurrency = kHardwareThreads, .own_threads = true};
  }

  void process(Frame frame, StepContext& context) override {
    stream_of(frame->info.stream).decoder.decode(frame, context);
  }

  void on_event(const Event& event, StepContext& context) override {
    if (event.kind == EventKind::Flush) stream_of(event.info.stream).decoder.flush(context);
    if (event.kind != EventKind::EndStream) return;
    std::unique_lock lock(mutex_);
    const auto ended = streams_.extract(event.info.stream);
    lock.unlock();
    if (ended) ended.mapped().decoder.end(context);
  }

  void finish(StepContext& context) override {
    for (auto& [id, stream] : streams_) stream.decoder.end(context);
  }

 private:
  struct Stream {
    Stream(const DecodeSettings& settings, PictureSender& sender, bool helps)
        : decoder(settings, sender), helps_hardware(helps) {}
    StreamDecoder decoder;
    bool helps_hardware;
  };

  Stream& stream_of(uint32_t id) {
    const std::lock_guard lock(mutex_);
    if (const auto found = streams_.find(id); found != streams_.end()) return found->second;
    const auto is_helping = [](const auto& entry) { return entry.second.helps_hardware; };
    const bool helps =
        settings_.hardware && std::ranges::count_if(streams_, is_helping) < software_streams_;
    DecodeSettings settings = settings_;
    if (helps) {
      settings.hardware = nullptr;
      settings.sharers = software_streams_;
    }
    return streams_.try_emplace(id, settings, sender_, helps).first->second;
  }

  const DecodeSettings settings_;
  const int software_streams_;
  PictureSender sender_;
  std::mutex mutex_;
  std::map<uint32_t, Stream> streams_;
};

}  // namespace

PropertySpec max_pixels_property() {
  return {.name = "max_pixels",
          .type = PropertyType::Int,
          .default_value = DecoderOptions{}.max_pixels,
          .min = 1,
          .max = INT32_MAX,
          .help = "Refuses a video whose pictures have more pixels than this."};
}

std::unique_ptr<Step> make_decode_step(const StepSetup& setup, HardwareFactory hardware,
                                       DecodeHooks hooks) {
  return std::make_unique<DecodeStep>(setup, std::move(hardware), std::move(hooks));
}

}  // namespace framelane::video
