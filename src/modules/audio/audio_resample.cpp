#include <algorithm>

#include "framelane/module.h"
#include "modules/audio/resampler.h"

namespace framelane::audio {
namespace {

/// A stretch of one stream with one shape and no jump in its times.
struct Run {
  FrameInfo info;
  Resampler resampler;
  SampleClock input_clock;
  SampleClock output_clock;
};

class ResampleStep final : public StreamStep<Run> {
 public:
  explicit ResampleStep(const Properties& properties) { set_shape(properties, wanted_); }

  void process(Frame frame, StepContext& context) override {
    const SoundShape from = shape_of(*frame);
    const FrameInfo& info = frame->info;
    std::unique_ptr<Run>& run = stream_of(info);
    if (run &&
        (run->resampler.from() != from || !run->input_clock.continues_at(info.timestamp_ns))) {
      end(*std::exchange(run, nullptr), context);
    }
    const SoundShape to{from.element,
                        wanted_.sample_rate > 0 ? wanted_.sample_rate : from.sample_rate,
                        wanted_.channels > 0 ? wanted_.channels : from.channels, from.speakers};
    if (to == from) return pass_on(std::move(frame), context);
    if (!run) {
      run = std::make_unique<Run>(Run{info,
                                      {from, to},
                                      {info.timestamp_ns, from.sample_rate},
                                      {info.timestamp_ns, to.sample_rate}});
    }
    run->info = info;
    // Frames with no times count as one unbroken run.
    if (info.duration_ns > 0) run->input_clock.advance(sample_count(frame->payload));
    send(*run, run->resampler.convert(frame->payload, context), context);
  }

 private:
  void end(Run& run, StepContext& context) override {
    send(run, run.resampler.drain(context), context);
  }

  /// The input's, unless a drained frame has taken that.
  uint64_t take_index(const FrameInfo& info) {
    uint64_t& next = next_indexes_[info.stream];
    next = std::max(next, info.index);
    return next++;
  }

  void pass_on(Frame frame, StepContext& context) {
    const uint64_t index = take_index(frame->info);
    if (index == frame->info.index) return context.emit(std::move(frame));
    FrameData renumbered = *frame;
    renumbered.info.index = index;
    context.emit(make_frame(std::move(renumbered)));
  }

  void send(Run& run, Payload samples, StepContext& context) {
    if (sample_count(samples) == 0) return;
    run.info.index = take_index(run.info);
    context.emit(
        next_frame(run.info, std::move(samples), run.resampler.to().speakers, run.output_clock));
  }

  Pin wanted_;
  std::map<uint32_t, uint64_t> next_indexes_;
};

const Registration kAudioResample([](Registry& registry) {
  registry.add(
      {.name = "AudioResample",
       .help = "Changes the rate and the channels of sound. It is inserted where it is needed.",
       .tags = {"function:resample", "backend:cpu", "media:audio"},
       .pins = {{audio_pin("input")}, {audio_pin("output")}},
       .properties = shape_properties(),
       .role = Role::Resampler,
       .configure = [](const Properties& given, Pins& pins) { set_shape(given, pins.outputs[0]); },
       .create =
           [](const StepSetup& setup) {
             return make_stages(std::make_unique<ResampleStep>(setup.properties));
           }});
});

}  // namespace
}  // namespace framelane::audio
