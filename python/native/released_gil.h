#pragma once

#include <Python.h>
#include <unistd.h>

namespace framelane::python {

/// Lets other threads have the GIL for as long as it exists.
class ReleasedGil {
 public:
  ReleasedGil() = default;
  ReleasedGil(const ReleasedGil&) = delete;
  ReleasedGil& operator=(const ReleasedGil&) = delete;

  /// Before 3.14, a Python that is shutting down ends a daemon thread by unwinding its stack from
  /// here, which would abort the process. The thread sleeps instead.
  ~ReleasedGil() {
    try {
      PyEval_RestoreThread(state_);
    } catch (...) {
      for (;;) pause();
    }
  }

 private:
  PyThreadState* const state_ = PyEval_SaveThread();
};

}  // namespace framelane::python
