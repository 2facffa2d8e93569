#include "bindings.h"
#include "callback.h"
#include "conversions.h"
#include "deferred_release.h"
#include "framelane/log.h"
#include "framelane/version.h"

namespace framelane::python {
namespace {

void log_to(nb::object listener) {
  set_log_threshold(Severity::Info);
  set_log_sink(to_listener(std::move(listener)));
}

void shut_down() {
  set_log_threshold(Severity::Warning);
  set_log_sink({});
  note_python_ending();
  release_now();
}

}  // namespace
}  // namespace framelane::python

NB_MODULE(_native, module) {
  using namespace framelane::python;
  // A program's global pipelines and frames are still alive when it ends.
  nb::set_leak_warnings(false);
  translate_errors();
  bind_arrays(module);
  bind_frames(module);
  bind_imports(module);
  bind_graphs(module);
  bind_function_steps(module);
  bind_pipelines(module);
  module.def("version", [] { return to_python(framelane::version()); });
  module.def("diagnostic_text", [](nb::handle diagnostic) {
    return to_python(framelane::to_string(to_diagnostic(diagnostic)));
  });
  module.def("is_in_callback", Callback::is_in_progress);
  module.def("log_to", log_to);
  module.def("shut_down", shut_down);
}
