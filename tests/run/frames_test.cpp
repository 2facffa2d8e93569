// What frames carry, who owns their memory, and the events between them.

#include <utility>

#include "rig.h"

namespace framelane::testing {
namespace {

using ::testing::ElementsAre;

constexpr StepTraits kSerial{.kind = StepKind::Serial};

struct Label {
  static constexpr std::string_view kAttachmentName = "label";
  uint64_t number = 0;
};

/// A sink that writes down each frame's value and each event.
void transcribe(Rig& rig, const Port& input, std::string& text) {
  const auto on_event = [&text](const Event& event, StepContext&) {
    constexpr const char* kNames[] = {"<", ">", "[", "]", "flush", "gap"};
    text += kNames[static_cast<int>(event.kind)] + std::string(" ");
  };
  const auto process = [&text](Frame& frame, StepContext&) {
    text += std::to_string(value_of(frame->payload)) + " ";
  };
  rig.add({input}, {.traits = kSerial, .process = process, .on_event = on_event}, kSink);
}

/// Lends out a few buffers, as a camera or a decoder does, and spoils each that comes back.
class Lender {
 public:
  explicit Lender(MemoryType memory) : memory_(memory) {}

  Payload lend(uint64_t value) {
    wait_until([this] { return lent_ < 3; });
    lent_ += 1;
    auto word = std::make_shared<uint64_t>(value);
    const Buffer::Description description{.memory = memory_,
                                          .data = reinterpret_cast<uint8_t*>(word.get()),
                                          .size = sizeof value,
                                          .descriptor = memory_ == MemoryType::DmaBuf ? 42 : -1,
                                          .scarce = true};
    return Payload::wrap(TensorFormat{ElementType::I64, {1}},
                         std::make_shared<Buffer>(description, [this, word] {
                           *word = UINT64_MAX;
                           returned += 1;
                           lent_ -= 1;
                         }));
  }

  /// Sends 20 frames, made by `wrap` from a lent payload.
  Port add_source(Rig& rig, const std::function<FrameData(const Payload&)>& wrap) {
    const auto produce = [this, wrap, next = uint64_t{0}](StepContext& context) mutable {
      FrameData data = wrap(lend(next));
      data.info.index = next;
      context.emit(make_frame(std::move(data)));
      return ++next < 20;
    };
    return rig.add({}, {.traits = {.kind = StepKind::Blocking}, .produce = produce},
                   {.memory = memory_ == MemoryType::DmaBuf ? PinMemory::DmaBuf : PinMemory::Host});
  }

  std::atomic<int> returned = 0;

 private:
  MemoryType memory_;
  std::atomic<int> lent_ = 0;
};

FrameData as_content(const Payload& payload) { return {.payload = payload}; }

/// Keeps every frame until the end, and then sends the payload that `pick` finds in it.
Script keeping(const std::function<Payload(const FrameData&)>& pick) {
  auto held = std::make_shared<std::vector<Frame>>();
  return {.traits = {.kind = StepKind::Serial, .keeps_frames = true},
          .process = [held](Frame& frame, StepContext&) { held->push_back(frame); },
          .finish =
              [held, pick](StepContext& context) {
                for (const Frame& frame : *held)
                  context.emit(make_frame({frame->info, pick(*frame)}));
              }};
}

TEST(Attachments, HaveTheirOwnResidencyAndTheirOwnBridge) {
  Rig rig;
  const auto detect = [](Frame& frame, StepContext& context) {
    FrameData data = *frame;
    data.attach(std::make_shared<const Label>(Label{frame->info.index}));
    data.attach({"boxes", nullptr,
                 compute(
                     {frame->payload}, [](const Values& in) { return in[0] + 100; }, context)});
    context.emit(make_frame(std::move(data)));
  };
  const auto track = [](Frame& frame, StepContext& context) {
    EXPECT_EQ(frame->payload.memory(), MemoryType::CudaDevice);
    EXPECT_EQ(frame->find<Label>()->number, frame->info.index);
    EXPECT_EQ(value_of(frame->attachment("boxes")->payload), frame->info.index + 100);
    context.emit(frame);
  };
  const auto draw = [](Frame& frame, StepContext& context) {
    const auto difference = [](const Values& in) { return 2 * in[1] - in[0]; };
    context.emit(with_payload(frame, compute({frame->payload, frame->attachment("boxes")->payload},
                                             difference, context)));
  };
  Port port = rig.add({rig.count_to(40)}, {.process = detect},
                      {.device = DeviceKind::Cuda, .adds = {"boxes"}});
  port = rig.add({port}, {.process = track}, {.memory = PinMemory::Any, .reads = {"boxes"}});
  const Values& values = rig.collect(
      rig.add({port}, {.process = draw}, {.device = DeviceKind::Cuda, .reads = {"boxes"}}));
  const RunReport report = rig.run();
  EXPECT_EQ(values, sequence(40, 200));
  EXPECT_EQ(report.totals[Counter::RawUploads], 80U);
  EXPECT_EQ(report.totals[Counter::RawDownloads], 80U);
}

TEST(Attachments, FollowARefusedFrameToTheCpuAndBack) {
  Rig rig;
  const auto doubling = [](const std::string& from, const std::string& to) {
    return Script{.process = [from, to](Frame& frame, StepContext& context) {
      FrameData data = *frame;
      const Payload& input = from.empty() ? data.payload : data.attachment(from)->payload;
      const Payload output = compute(
          {data.payload, input}, [](const Values& in) { return 2 * in[1]; }, context);
      if (to.empty()) return context.emit(with_payload(frame, output));
      data.attach({to, nullptr, output});
      context.emit(make_frame(std::move(data)));
    }};
  };
  constexpr DeviceKind kCuda = DeviceKind::Cuda;
  Port port =
      rig.add({rig.count_to(3)}, doubling("", "boxes"), {.device = kCuda, .adds = {"boxes"}});
  port = rig.add({port},
                 {.process = [](Frame& frame, StepContext& context) { context.refuse(frame); }},
                 {.device = kCuda,
                  .reads = {"boxes"},
                  .adds = {"tracks"},
                  .fallback = doubling("boxes", "tracks")});
  const Values& values =
      rig.collect(rig.add({port}, doubling("tracks", ""), {.device = kCuda, .reads = {"tracks"}}));
  rig.run();
  EXPECT_THAT(values, ElementsAre(0, 8, 16));
}

TEST(Parents, StayAliveAndAreReadyForKernels) {
  Rig rig;
  const auto crop = [](Frame& frame, StepContext& context) {
    context.emit(make_frame({.info = frame->info, .parent = frame}));
  };
  const auto read_parent = [](Frame& frame, StepContext& context) {
    const auto same = [](const Values& in) { return in[0]; };
    context.emit(make_frame({frame->info, compute({frame->parent->payload}, same, context)}));
  };
  Port port = rig.add({rig.count_to(100)}, adding(1), kOnDevice);
  port = rig.add({port}, {.process = crop}, kAnywhere);
  const Values& values = rig.collect(rig.add({port}, {.process = read_parent}, kOnDevice));
  rig.run();
  EXPECT_EQ(values, sequence(100, 1));
}

TEST(Events, KeepTheirPlaceAndLetHeldFramesGoFirst) {
  std::string text;
  std::vector<Frame> held;
  Rig rig;
  const auto produce = [](StepContext& context) {
    context.emit_event({EventKind::BeginStream});
    for (uint64_t index = 0; index < 6; index += 2) {
      context.emit_event({EventKind::BeginDocument});
      context.emit(host_frame({.index = index}, index));
      context.emit(host_frame({.index = index + 1}, index + 1));
      context.emit_event({EventKind::EndDocument});
    }
    context.emit_event({EventKind::EndStream});
    return false;
  };
  const auto flush = [&](const Event&, StepContext& context) {
    for (Frame& frame : std::exchange(held, {})) context.emit(std::move(frame));
  };
  const Port port =
      rig.add({rig.add({}, {.produce = produce})}, adding(10, {.max_batch = 4}), kOnDevice);
  transcribe(rig,
             rig.add({port}, {.traits = kSerial,
                              .process = [&](Frame& frame, StepContext&) { held.push_back(frame); },
                              .on_event = flush}),
             text);
  rig.run();
  EXPECT_EQ(text, "< [ 10 11 ] [ 12 13 ] [ 14 15 ] > ");
}

TEST(Events, AJoinPassesOneGapForALostFrameAndEachEventOnce) {
  std::string text;
  Rig rig;
  const auto flush_once = [](Frame& frame, StepContext& context) {
    if (frame->info.index == 4) context.emit_event({EventKind::Flush});
    context.emit(frame);
  };
  const auto lossy = [](Frame& frame, StepContext& context) {
    if (frame->info.index == 1) throw Error("E999", "planned");
    if (frame->info.index != 3) context.emit(frame);
  };
  const auto join = [](std::span<Frame> set, StepContext& context) {
    context.emit(host_frame(set[0]->info, set[1] ? value_of(set[1]->payload) : 99));
  };
  const Port source = rig.add({rig.count_to(6)}, {.process = flush_once});
  transcribe(rig,
             rig.add({source, rig.add({source}, {.process = lossy})},
                     {.traits = {.join = JoinMode::Zip}, .process_all = join}),
             text);
  const RunReport report = rig.run();
  EXPECT_EQ(text, "0 gap 2 99 flush 4 5 ");
  EXPECT_EQ(report.frames_failed, 1U);
  EXPECT_EQ(report.diagnostics.at(0).location.path, "frame 1");
}

TEST(OpaqueFrames, PassPixelStepsAndCopiesByInOrder) {
  Rig rig;
  const auto produce = [next = uint64_t{0}](StepContext& context) mutable {
    const bool opaque = next % 3 == 0;
    context.emit(host_frame({.index = next, .opaque = opaque}, opaque ? next + 11 : next));
    return ++next < 30;
  };
  const Port port = rig.add({rig.add({}, {.produce = produce})}, adding(1));
  const Values& values = rig.collect(rig.add({port}, adding(10, {.max_batch = 4}), kOnDevice));
  EXPECT_EQ(rig.run().totals[Counter::RawUploads], 20U);
  EXPECT_EQ(values, sequence(30, 11));
}

TEST(ForeignBuffers, GoBackOnceEachAndOnlyAfterUse) {
  Lender lender(MemoryType::Host);
  Rig rig;
  const Port source = lender.add_source(rig, as_content);
  const Values& direct = rig.collect(source);
  const Values& computed = rig.collect(rig.add({source}, adding(1, {.max_batch = 8}), kOnDevice));
  rig.run();
  EXPECT_EQ(direct, sequence(20));
  EXPECT_EQ(computed, sequence(20, 1));
  EXPECT_EQ(lender.returned, 20);
}

TEST(ForeignBuffers, MayCallThePipelineWhenReleased) {
  Rig rig;
  const auto produce = [&](StepContext& context) {
    const auto release = [&] { rig.pipeline().stop(); };
    context.emit_on(1, make_frame({.payload = {.buffer = std::make_shared<Buffer>(
                                                   Buffer::Description{}, release)}}));
    return true;
  };
  rig.collect(rig.add({}, {.produce = produce}, {.outputs = 2}));
  EXPECT_TRUE(rig.run().stopped);
}

TEST(ForeignBuffers, AreCopiedForAStepThatKeepsFramesWhereverTheyHide) {
  const auto check = [](const std::function<FrameData(const Payload&)>& wrap,
                        const std::function<Payload(const FrameData&)>& pick) {
    Lender lender(MemoryType::Host);
    Rig rig;
    const Values& values = rig.collect(rig.add({lender.add_source(rig, wrap)}, keeping(pick)));
    rig.run();
    EXPECT_EQ(values, sequence(20));
  };
  check(as_content, &FrameData::payload);
  check(
      [](const Payload& lent) {
        return FrameData{.attachments = {{"depth", nullptr, lent}}};
      },
      [](const FrameData& frame) { return frame.attachment("depth")->payload; });
  check([](const Payload& lent) { return FrameData{.parent = make_frame(as_content(lent))}; },
        [](const FrameData& frame) { return frame.parent->payload; });
}

TEST(ForeignBuffers, OnTheDeviceAreCopiedThere) {
  Rig rig;
  const auto lend = [](Frame& frame, StepContext& context) {
    const std::shared_ptr<Buffer>& owner = frame->payload.buffer;
    auto surface = std::make_shared<Buffer>(Buffer::Description{.memory = owner->memory(),
                                                                .data = owner->data(),
                                                                .size = owner->size(),
                                                                .scarce = true},
                                            [owner] {});
    surface->set_ready(owner->ready());
    context.emit(with_payload(frame, Payload::wrap(frame->payload.format, surface)));
  };
  const Port surfaces = rig.add({rig.count_to(20)}, {.process = lend}, kOnDevice);
  const Values& values = rig.collect(rig.add({surfaces}, keeping(&FrameData::payload), kAnywhere));
  EXPECT_EQ(rig.run().totals[Counter::DeviceCopies], 20U);
  EXPECT_EQ(values, sequence(20));
}

TEST(ForeignBuffers, DmaBufFramesCrossPinsThatTakeAnyMemoryUncopied) {
  Lender lender(MemoryType::DmaBuf);
  Values values;
  Rig rig;
  const auto show = [&](Frame& frame, StepContext&) {
    EXPECT_EQ(frame->payload.buffer->descriptor(), 42);
    values.push_back(value_of(frame->payload));
  };
  rig.add({rig.add({lender.add_source(rig, as_content)}, {}, kAnywhere)},
          {.traits = kSerial, .process = show}, {.outputs = 0, .memory = PinMemory::DmaBuf});
  EXPECT_EQ(rig.run().steps.size(), 3U);
  EXPECT_EQ(values, sequence(20));
}

TEST(Ownership, AStepWritesInPlaceOnlyWhenNobodyElseLooks) {
  for (const bool shared : {false, true}) {
    std::atomic<int> in_place = 0;
    Rig rig;
    const auto increment = [&](Frame& frame, StepContext& context) {
      const auto formula = [](const Values& in) { return in[0] + 1; };
      if (!is_sole_owner(frame)) {
        return context.emit(with_payload(frame, compute({frame->payload}, formula, context)));
      }
      in_place += 1;
      compute_into(frame->payload, {frame->payload}, formula, context);
      context.emit(std::move(frame));
    };
    const Port source = rig.add({rig.count_to(100)}, {.traits = kSerial});
    const Values* original = shared ? &rig.collect(source) : nullptr;
    const Values& values = rig.collect(rig.add({source}, {.process = increment}));
    rig.run();
    EXPECT_EQ(values, sequence(100, 1));
    EXPECT_TRUE(shared ? *original == sequence(100) : in_place == 100);
  }
}

}  // namespace
}  // namespace framelane::testing
