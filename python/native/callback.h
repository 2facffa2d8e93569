#pragma once

#include <nanobind/nanobind.h>

namespace framelane::python {

/// Holds the GIL while the engine calls into Python.
class Callback {
 public:
  Callback() { ++depth; }
  ~Callback() { --depth; }
  Callback(const Callback&) = delete;
  Callback& operator=(const Callback&) = delete;

  /// On this thread, which therefore must not wait for its pipeline.
  static bool is_in_progress() { return depth > 0; }

 private:
  static inline thread_local int depth = 0;
  nanobind::gil_scoped_acquire gil_;
};

}  // namespace framelane::python
