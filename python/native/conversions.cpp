#include "conversions.h"

#include "callback.h"
#include "core/passwords.h"
#include "deferred_release.h"

namespace framelane::python {
namespace {

constexpr const char* kOddBytes = "surrogateescape";

nb::object error_class(const char* name) {
  return nb::module_::import_("framelane._errors").attr(name);
}

nb::object checked(PyObject* made) {
  if (made == nullptr) throw nb::python_error();
  return nb::steal(made);
}

}  // namespace

nb::str to_python(std::string_view text) {
  return nb::borrow<nb::str>(
      checked(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), kOddBytes)));
}

std::string to_text(nb::handle text) {
  const auto bytes =
      nb::borrow<nb::bytes>(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", kOddBytes)));
  std::string result(bytes.c_str(), bytes.size());
  // The system would take such a path to end there.
  if (result.find('\0') != std::string::npos) throw nb::value_error("embedded null character");
  return result;
}

nb::object to_python(const Diagnostic& diagnostic) {
  const auto [severity, code, location, message, fix] = without_passwords(diagnostic);
  return error_class("Diagnostic")(to_python(code), to_python(message), to_python(fix),
                                   to_python(to_string(severity)), to_python(location.path),
                                   to_python(location.file), location.line, location.column);
}

nb::list to_python(const Diagnostics& diagnostics) {
  nb::list list;
  for (const Diagnostic& diagnostic : diagnostics) list.append(to_python(diagnostic));
  return list;
}

Diagnostic to_diagnostic(nb::handle diagnostic) {
  const auto text = [&](const char* name) {
    return to_text(diagnostic.attr(name).attr("replace")(nb::str("\0", 1), "\\0"));
  };
  Diagnostic result{.code = text("code"),
                    .location = {text("path"), text("file"), nb::cast<int>(diagnostic.attr("line")),
                                 nb::cast<int>(diagnostic.attr("column"))},
                    .message = text("message"),
                    .fix = text("fix")};
  for (const Severity severity : {Severity::Info, Severity::Warning}) {
    if (to_string(severity) == text("severity")) result.severity = severity;
  }
  return result;
}

std::function<void(const Diagnostic&)> to_listener(nb::object listener) {
  return [held = share_with_engine(std::move(listener))](const Diagnostic& diagnostic) {
    if (!python_is_running()) return;
    const Callback callback;
    try {
      (*held)(to_python(diagnostic));
    } catch (nb::python_error& error) {
      error.discard_as_unraisable(*held);
    }
  };
}

void translate_errors() {
  nb::register_exception_translator([](const std::exception_ptr& thrown, void* /*payload*/) {
    try {
      std::rethrow_exception(thrown);
    } catch (const Error& error) {
      const nb::object type = error_class("Error");
      PyErr_SetObject(type.ptr(), type(to_python(error.diagnostic())).ptr());
    }
  });
}

}  // namespace framelane::python
