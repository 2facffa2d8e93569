#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/device.h"
#include "framelane/diagnostic.h"
#include "framelane/frame.h"
#include "framelane/properties.h"

namespace framelane {

/// Which calls into a step may overlap, and on which thread. Outputs keep their order in every
/// kind, and any kind may send no frame or many for one.
enum class StepKind {
  Stateless,   ///< Any number of calls at once.
  PerStream,   ///< Each stream's frames one call at a time, in order; streams may overlap.
  Serial,      ///< One call at a time, in order.
  Blocking,    ///< Serial, on a thread of its own, so it may wait for the outside world.
  MainThread,  ///< Serial, on the thread that called Pipeline::run.
};

/// How a step with several inputs receives them.
enum class JoinMode {
  Merge,  ///< One at a time as they come, through process().
  Zip,    ///< Frames of equal index together, through join(). A gap on any input is one gap;
          ///< of other events, those of the first input are passed on.
};

struct StepTraits {
  StepKind kind = StepKind::Stateless;
  JoinMode join = JoinMode::Merge;
  /// Takes about a microsecond a frame, so it runs on its producer's thread with no queue.
  bool cheap = false;
  /// process_batch() gets up to this many frames: whatever is waiting.
  int max_batch = 1;
  /// Caps a Stateless or PerStream step's overlapping calls. Zero leaves it to the engine.
  int max_concurrency = 0;
  /// Holds frames for long, so the engine first copies those in scarce buffers.
  bool keeps_frames = false;
  bool takes_opaque = false;  ///< Except those of side tracks.
  /// Side tracks are dropped as soon as no step downstream takes them.
  bool takes_side_tracks = false;
  /// A Stateless or PerStream step that waits for hardware gets `max_concurrency` threads of its
  /// own, so that no worker waits.
  bool own_threads = false;
};

enum class EventKind { BeginStream, EndStream, BeginDocument, EndDocument, Flush, Gap };

/// Travels in order with the frames. A Gap stands where a frame failed or was dropped.
struct Event {
  EventKind kind = EventKind::Flush;
  FrameInfo info;
};

struct Command {
  std::string name;
  Properties arguments;
};

/// Totals that `--stats` reports for each step.
enum class Counter {
  RawUploads,
  RawUploadBytes,
  RawDownloads,
  RawDownloadBytes,
  EncodedUploads,
  EncodedUploadBytes,
  EncodedDownloads,
  EncodedDownloadBytes,
  DeviceCopies,
  DeviceCopyBytes,
  KernelLaunches,
  GraphLaunches,
  GraphCaptures,
  LibraryCalls,  ///< Calls into a GPU library, which launches kernels of its own.
  Syncs,         ///< Times that the host needed a device result.
  RecordUploads,
  RecordUploadBytes,
  RecordDownloads,
  RecordDownloadBytes,
};

inline constexpr int kCounterCount = static_cast<int>(Counter::RecordDownloadBytes) + 1;
/// In snake case, as in the statistics file.
std::string_view to_string(Counter counter);

/// A step's view of the engine, valid during one call.
class StepContext {
 public:
  virtual ~StepContext() = default;

  /// Sends `frame` from the output pin at position `pin`.
  virtual void emit_on(int pin, Frame frame) = 0;
  void emit(Frame frame) { emit_on(0, std::move(frame)); }
  /// Sends `event` from every output pin.
  virtual void emit_event(Event event) = 0;
  /// Reports a frame as failed and sends a gap in its place.
  virtual void fail(const FrameInfo& frame, Diagnostic diagnostic) = 0;
  /// Hands an input frame to the step's CPU implementation, which the module must have declared
  /// as its fall-back. The result takes the frame's place in the order.
  virtual void refuse(Frame frame) = 0;
  /// Reports a warning or a note. Repeats of one code from one step are counted, not all shown.
  virtual void report(Diagnostic diagnostic) = 0;

  /// Pooled memory; HOST may come pinned when a device reads it next. On a device it is kept until
  /// the work queued in this call is done, as are the call's input frames, and is marked ready at
  /// that point.
  virtual Payload allocate(Format format, MemoryType memory) = 0;

  virtual void count(Counter counter, uint64_t amount) = 0;
  /// Adds to a total of the step's own, such as `passed_over`.
  virtual void count_named(std::string_view name, uint64_t amount) = 0;

  /// For JoinMode::Merge, the position of the pin that the current frame or event came in on.
  virtual int input_pin() const = 0;
  /// Whether the run ends early or, with no pins, is otherwise over. For a step that waits.
  virtual bool stop_requested() const = 0;

  // The rest is for steps placed on a device.

  virtual Device& device() = 0;
  /// Where to queue work. It already waits for the input frames and their attachments.
  virtual DeviceStream& stream() = 0;
  /// Queues `work` behind what this call has queued so far. A shape that comes again is replayed as
  /// one graph, which neighbouring steps share (ModuleSchema::shares_graph).
  virtual void launch(ReplayableWork work) = 0;
  /// Keeps `object` alive until the work queued in this call is done.
  virtual void retain(std::shared_ptr<const void> object) = 0;
  /// Once the work queued so far is done, calls `resume` as a continuation of this call. No
  /// thread waits meanwhile. At most once a call or continuation.
  virtual void resume_when_done(std::function<void(StepContext&)> resume) = 0;
};

/// The running form of a module. An exception fails the frames of that call, and the run goes on
/// unless it is a FatalError.
class Step {
 public:
  virtual ~Step() = default;
  virtual StepTraits traits() const { return {}; }

  /// Sources: sends the next frame, if there is one yet. Returns false at the end.
  virtual bool produce(StepContext& context);
  virtual void process(Frame frame, StepContext& context);
  /// Frames in order, which the step may move from. By default, process() for each.
  virtual void process_batch(std::span<Frame> frames, StepContext& context);
  /// JoinMode::Zip: a frame for each input pin, null where a pin skipped this index.
  virtual void join(std::span<Frame> frames, StepContext& context);
  /// Called before the event is passed on, so held frames can be sent ahead of it.
  virtual void on_event(const Event& event, StepContext& context);
  /// After the last input, with no other call in progress. Skipped when a run is aborted.
  virtual void finish(StepContext& context);

  /// New values for a module's Runtime properties; the id tells fused modules apart. No other
  /// call is in progress.
  virtual void reconfigure(std::string_view module_id, const Properties& properties);
  /// No other call is in progress. Returns whether the step knows the command.
  virtual bool on_command(const Command& command, StepContext& context);
};

/// A module runs as one step, or as a few in a row when its parts differ in kind: a serial step
/// that names files, say, then a stateless one that writes them.
using Stages = std::vector<std::unique_ptr<Step>>;

template <class... Steps>
Stages make_stages(std::unique_ptr<Steps>... steps) {
  Stages stages;
  (stages.push_back(std::move(steps)), ...);
  return stages;
}

/// The diagnostic for the exception being handled. Rethrows a FatalError.
Diagnostic diagnose_current_exception();

}  // namespace framelane
