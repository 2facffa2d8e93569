// Text and diagnostics between Python and C++. Everything here needs the GIL.
#pragma once

#include <nanobind/nanobind.h>

#include <functional>
#include <string>
#include <string_view>

#include "framelane/diagnostic.h"

namespace framelane::python {

namespace nb = nanobind;

/// Bytes that are no UTF-8, as in some file names, make the round trip as `os.fsdecode` has them.
nb::str to_python(std::string_view text);
std::string to_text(nb::handle text);

/// A `framelane.Diagnostic`, with no passwords.
nb::object to_python(const Diagnostic& diagnostic);
nb::list to_python(const Diagnostics& diagnostics);
Diagnostic to_diagnostic(nb::handle diagnostic);

/// Calls `listener` from any thread. What it raises goes to `sys.unraisablehook`.
std::function<void(const Diagnostic&)> to_listener(nb::object listener);

/// From now on, an Error is raised as a `framelane.Error`.
void translate_errors();

}  // namespace framelane::python
