// Planning and running.

#include <nanobind/stl/optional.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/vector.h>

#include "bindings.h"
#include "conversions.h"
#include "deferred_release.h"
#include "framelane/frame_port.h"
#include "framelane/metrics.h"
#include "framelane/pipeline.h"

namespace framelane::python {
namespace {

using Milliseconds = std::chrono::milliseconds;

class PipelineHandle {
 public:
  PipelineHandle(const Graph& graph, const Modules& modules, RunOptions options)
      : modules_(modules) {
    options.registry = &modules_.registry();
    const ReleasedGil unlocked;
    pipeline_ = std::make_unique<Pipeline>(graph, std::move(options));
    pipeline_->measure_latency();
  }
  ~PipelineHandle() {
    const ReleasedGil unlocked;
    exporter_.reset();
    pipeline_.reset();
  }
  PipelineHandle(const PipelineHandle&) = delete;
  PipelineHandle& operator=(const PipelineHandle&) = delete;

  /// Calls `action` on the pipeline without the GIL.
  template <class Action>
  auto call(const Action& action) const {
    const ReleasedGil unlocked;
    return action(*pipeline_);
  }
  const Plan& plan() const { return pipeline_->plan(); }

  // Calls of these two must not overlap.

  std::optional<int> export_metrics(const MetricsOptions& options) {
    const ReleasedGil unlocked;
    return exporter_.emplace(*pipeline_, options).port();
  }
  void end_metrics() {
    const ReleasedGil unlocked;
    exporter_.reset();
  }

 private:
  const Modules modules_;
  std::unique_ptr<Pipeline> pipeline_;
  std::optional<MetricsExporter> exporter_;
};

/// The arguments of `framelane.Plan`.
nb::tuple describe(const Plan& plan) {
  return nb::make_tuple(to_python(plan_to_json(plan)), to_python(plan_to_text(plan)),
                        to_python(plan_to_dot(plan)), to_python(plan.issues));
}

/// The arguments of `framelane.Report`.
nb::tuple describe(const RunReport& report) {
  return nb::make_tuple(to_python(to_json(report)), to_python(to_text(report)),
                        to_python(report.diagnostics));
}

nb::tuple plan_for_target(const Graph& graph, const Modules& modules, const RunOptions& options) {
  const auto make = [&] {
    const ReleasedGil unlocked;
    return make_plan(graph, modules.registry(),
                     {.device = options.device,
                      .no_gpu_reason = cuda_may_be_available() ? "" : "no GPU is available",
                      .threads = available_cores(),
                      .strict = options.strict});
  };
  return describe(make());
}

/// Each value is text, as on the command line.
Properties to_properties(const nb::dict& values) {
  Properties properties;
  for (const auto [name, value] : values) properties.set(to_text(name), to_text(value));
  return properties;
}

void set(const PipelineHandle& handle, nb::handle id, const nb::dict& values,
         std::optional<uint64_t> at_frame) {
  handle.call([id = to_text(id), changes = to_properties(values), at_frame](Pipeline& pipeline) {
    pipeline.set(id, changes, at_frame);
  });
}

void send(const PipelineHandle& handle, nb::handle id, nb::handle name, const nb::dict& arguments,
          std::optional<uint64_t> at_frame) {
  const Command command{to_text(name), to_properties(arguments)};
  handle.call([&, id = to_text(id)](Pipeline& pipeline) { pipeline.send(id, command, at_frame); });
}

std::optional<int> export_metrics(PipelineHandle& handle, nb::handle file, double interval,
                                  std::optional<int> port, const nb::dict& labels) {
  MetricsOptions options{.file = to_text(file), .interval_seconds = interval, .port = port};
  for (const auto [name, value] : labels) options.labels[to_text(name)] = to_text(value);
  return handle.export_metrics(options);
}

nb::tuple run(PipelineHandle& handle) {
  const RunReport report = handle.call([](Pipeline& pipeline) { return pipeline.run(); });
  handle.end_metrics();
  release_now();
  return describe(report);
}

nb::tuple chosen_inputs(const PipelineHandle& handle) {
  const ChosenInputs chosen = handle.call(std::mem_fn(&Pipeline::chosen_inputs));
  nb::list inputs;
  for (const auto& [position, group, path] : chosen.inputs) {
    inputs.append(nb::make_tuple(position, group, to_python(path)));
  }
  return nb::make_tuple(inputs, chosen.finished);
}

bool feed(const PipelineHandle& handle, const std::vector<size_t>& positions) {
  return handle.call([&](Pipeline& pipeline) { return pipeline.feed(positions); });
}

void bind_options(nb::module_& module) {
  nb::enum_<DeviceChoice>(module, "DeviceChoice")
      .value("auto", DeviceChoice::Auto)
      .value("cpu", DeviceChoice::Cpu)
      .value("cuda", DeviceChoice::Cuda);
  nb::class_<RunOptions>(module, "RunOptions")
      .def(nb::init<>())
      .def_ro_static("MOST_THREADS", &RunOptions::kMostThreads)
      .def_ro_static("MOST_STREAMS", &RunOptions::kMostStreams)
      .def_rw("device", &RunOptions::device)
      .def_rw("threads", &RunOptions::threads)
      .def_rw("streams", &RunOptions::streams)
      .def_rw("frame_limit", &RunOptions::frame_limit, nb::arg().none())
      .def_rw("strict", &RunOptions::strict)
      .def_rw("optimize", &RunOptions::optimize)
      .def_rw("resume", &RunOptions::resume)
      .def_rw("fed", &RunOptions::fed)
      .def("set_shard",
           [](RunOptions& options, uint32_t index, uint32_t count) {
             options.shard = Shard{index, count};
           })
      .def("disable", [](RunOptions& options,
                         nb::handle names) { options.optimisations.disable(to_text(names)); })
      .def("trace_to",
           [](RunOptions& options, nb::handle path) { options.trace_file = to_text(path); })
      .def("listen", [](RunOptions& options, nb::object listener) {
        options.on_diagnostic = to_listener(std::move(listener));
      });
}

void bind_port(nb::module_& module) {
  nb::class_<FramePort>(module, "Port")
      .def(
          "push",
          [](FramePort& port, const FrameHandle& handle, int milliseconds) {
            return port.push(handle.frame, Milliseconds(milliseconds));
          },
          WithoutGil())
      .def(
          "pop",
          [](FramePort& port, int milliseconds) -> std::optional<FrameHandle> {
            Frame frame = port.pop(Milliseconds(milliseconds));
            return frame ? std::optional(FrameHandle{std::move(frame)}) : std::nullopt;
          },
          WithoutGil())
      .def("close", &FramePort::close, WithoutGil())
      .def("lift_limit", &FramePort::lift_limit, WithoutGil())
      .def("is_closed", &FramePort::is_closed, WithoutGil())
      .def("is_finished", &FramePort::is_finished, WithoutGil());
}

}  // namespace

void bind_pipelines(nb::module_& module) {
  using Handle = const PipelineHandle&;
  bind_options(module);
  bind_port(module);
  module.def("plan", plan_for_target);
  nb::class_<PipelineHandle>(module, "Pipeline")
      .def(nb::init<const Graph&, const Modules&, RunOptions>())
      .def("plan", [](Handle handle) { return describe(handle.plan()); })
      .def("run", run)
      .def("chosen_inputs", chosen_inputs)
      .def("feed", feed)
      .def("remove_abandoned_files",
           [](Handle handle) { handle.call(std::mem_fn(&Pipeline::remove_abandoned_files)); })
      .def("stop", [](Handle handle) { handle.call([](Pipeline& pipeline) { pipeline.stop(); }); })
      .def("statistics",
           [](Handle handle) {
             return describe(handle.call([](Pipeline& pipeline) { return pipeline.statistics(); }));
           })
      .def("export_metrics", export_metrics, nb::arg(), nb::arg(), nb::arg().none(), nb::arg())
      .def("end_metrics", &PipelineHandle::end_metrics)
      .def("port",
           [](Handle handle, nb::handle id) {
             return handle.call(
                 [id = to_text(id)](Pipeline& pipeline) { return pipeline.port(id); });
           })
      .def("set", set, nb::arg(), nb::arg(), nb::arg().none())
      .def("send", send, nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
}

}  // namespace framelane::python
