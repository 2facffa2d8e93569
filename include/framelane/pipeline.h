#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/plan.h"
#include "framelane/run_report.h"
#include "framelane/shard.h"

namespace framelane {

struct RunOptions {
  static constexpr int kMostThreads = 1024;
  static constexpr int kMostStreams = 64;

  DeviceChoice device = DeviceChoice::Auto;
  int threads = 0;  ///< Workers. Zero is one for each core that the process may use.
  int streams = 0;  ///< Device streams, up to kMostStreams. Zero leaves it to the engine.
  std::optional<uint64_t> frame_limit;     ///< Stops each source after this many frames.
  size_t queue_bytes = size_t{256} << 20;  ///< A queue that holds this much takes no more.
  bool strict = false;
  Optimisations optimisations;
  std::string trace_file;  ///< Where to write a Perfetto trace; empty for none.
  /// Hears each error and warning as it happens, one call at a time. By default they are logged.
  std::function<void(const Diagnostic&)> on_diagnostic;
  Registry* registry = nullptr;   ///< Null for Registry::shared().
  Device* accelerator = nullptr;  ///< Null for the process's CUDA device.
  bool optimize = false;          ///< PlanOptions::optimize.
  // docs/scale.md has the rules of these three. A pipeline that they do not suit is invalid.
  std::optional<Shard> shard;  ///< Reads only this part of the inputs.
  bool resume = false;         ///< Leaves out the inputs whose outputs are finished.
  bool fed = false;            ///< Reads only what Pipeline::feed() gives it, until it is stopped.
};

struct Progress {
  uint64_t done = 0;  ///< Frames that the furthest sink has finished or been told are lost.
  std::optional<uint64_t> total;
};

/// The inputs that RunOptions::shard and resume leave to be read.
struct ChosenInputs {
  struct Input {
    size_t position = 0;  ///< Among all that the source finds.
    /// Inputs that compete for an output's name have the same group, and are to be fed together.
    size_t group = 0;
    std::string path;
  };

  std::vector<Input> inputs;
  uint64_t finished = 0;  ///< How many were left out as finished.
};

/// A planned graph that can be run once.
class Pipeline {
 public:
  /// Plans `graph` for this machine, starting CUDA only if the plan would use it. Never throws
  /// for a bad graph: see plan().issues.
  explicit Pipeline(const Graph& graph, RunOptions options = {});
  ~Pipeline();
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;

  const Plan& plan() const;
  /// Runs to the end. Throws Error if the plan is invalid; any other failure is in the report.
  RunReport run();
  /// Makes the run time each frame, for StepReport::latency and end_to_end. Call it before run().
  void measure_latency();

  // These may be called from any thread, before or during run().

  /// Stops the sources. Frames already read are finished.
  void stop();
  Progress progress() const;
  /// The figures so far; after run(), what that returned. Steps and listeners may call it too.
  RunReport statistics() const;

  // Each of these takes effect between frames: as soon as it can, or just before the module's first
  // frame whose index reaches `at_frame`. They throw Error for a bad id, name or value. What the
  // module itself refuses later is a warning.

  /// Changes Runtime properties, all for the same frame.
  void set(const std::string& module_id, const Properties& changes,
           std::optional<uint64_t> at_frame = {});
  void set(const std::string& module_id, const std::string& property, const Value& value,
           std::optional<uint64_t> at_frame = {});
  void send(const std::string& module_id, Command command, std::optional<uint64_t> at_frame = {});
  /// Stops the sources once one of them has sent this many frames.
  void stop_at(uint64_t frame);
  /// Carries out a line such as `at 30 set adjust.contrast=2`; docs/control.md has the forms.
  void control(std::string_view line);

  /// The port of an ExternalSourceModule or ExternalSinkModule (framelane/frame_port.h). Ask for it
  /// before run(): one that nobody has asked for by then is closed. Throws Error.
  std::shared_ptr<FramePort> port(const std::string& module_id);

  /// Empty unless the options have a shard, resume or fed, and the plan is valid.
  ChosenInputs chosen_inputs() const;
  /// With RunOptions::fed, beside run(): reads the inputs at these positions, each only once in a
  /// run, and returns when all their outputs are written. False if the run ended first. One call at
  /// a time. Throws Error for a position that is not there.
  bool feed(std::span<const size_t> positions);
  /// Removes the temporary files that killed runs have left beside the outputs. With resume, run()
  /// starts with this.
  void remove_abandoned_files() const;

 private:
  struct State;
  std::unique_ptr<State> state_;
};

/// The number of cores that this process may use.
int available_cores();

}  // namespace framelane
