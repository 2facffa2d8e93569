// The parts of the extension `framelane._native`, which the package's Python code wraps.
// A call that can wait, log or take one of the engine's locks releases the GIL, since the engine's
// threads take the GIL while they hold those locks.
#pragma once

#include <nanobind/nanobind.h>

#include <memory>

#include "framelane/frame.h"
#include "framelane/registry.h"
#include "released_gil.h"

namespace framelane::python {

namespace nb = nanobind;

using WithoutGil = nb::call_guard<ReleasedGil>;

struct FrameHandle {
  Frame frame;
};

/// The installed modules, and any that one pipeline's Python functions add.
struct Modules {
  std::shared_ptr<Registry> own;  ///< Null until a function is added.

  Registry& registry() const { return own ? *own : Registry::shared(); }
};

void bind_arrays(nb::module_& module);
void bind_frames(nb::module_& module);
void bind_imports(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_function_steps(nb::module_& module);
void bind_pipelines(nb::module_& module);

}  // namespace framelane::python
