#pragma once

#include <memory>
#include <mutex>
#include <vector>

namespace framelane::cuda {

/// Lends objects that are costly to make and that one piece of device work uses at a time. Pass
/// the loan to StepContext::retain, and it returns when the work is done. Thread-safe; loans may
/// outlive the pool.
template <class T>
class ObjectPool {
 public:
  /// An idle object, or a new one made from `arguments`.
  template <class... Arguments>
  std::shared_ptr<T> borrow(Arguments&&... arguments) {
    std::unique_ptr<T> object = take_idle();
    if (!object) object = std::make_unique<T>(std::forward<Arguments>(arguments)...);
    return {object.release(), [shelf = shelf_](T* returned) {
              const std::lock_guard lock(shelf->mutex);
              shelf->idle.emplace_back(returned);
            }};
  }

 private:
  struct Shelf {
    std::mutex mutex;
    std::vector<std::unique_ptr<T>> idle;
  };

  std::unique_ptr<T> take_idle() {
    const std::lock_guard lock(shelf_->mutex);
    if (shelf_->idle.empty()) return nullptr;
    std::unique_ptr<T> object = std::move(shelf_->idle.back());
    shelf_->idle.pop_back();
    return object;
  }

  std::shared_ptr<Shelf> shelf_ = std::make_shared<Shelf>();
};

/// A pool that outlives runs. Never destroyed, as CUDA may be gone before static destructors run.
template <class T>
ObjectPool<T>& process_pool() {
  static auto& pool = *new ObjectPool<T>;
  return pool;
}

}  // namespace framelane::cuda
