// Python objects that the engine holds. Its threads let go of them without waiting for the GIL.
#pragma once

#include <functional>
#include <memory>
#include <utility>

namespace framelane::python {

/// From any thread: `release` runs soon, with the GIL, unless Python ends first.
void release_later(std::function<void()> release);
/// Runs what is waiting. Needs the GIL.
void release_now();

/// False once Python has begun to shut down, when no other thread may take the GIL.
bool python_is_running();
void note_python_ending();

/// `object`, whose destructor needs the GIL, as something that any thread may drop.
template <class T>
std::shared_ptr<T> share_with_engine(T object) {
  return {new T(std::move(object)), [](T* held) { release_later([held] { delete held; }); }};
}

}  // namespace framelane::python
