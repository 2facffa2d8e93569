#pragma once

#include <coroutine>
#include <exception>
#include <utility>

namespace framelane::scan {

/// A coroutine with no result, so that a stage reads straight through although it waits for the
/// device. It starts when it is awaited, or resumed by its owner, and rethrows to the awaiter.
class [[nodiscard]] Task {
 public:
  struct Promise {
    std::coroutine_handle<> awaiter = std::noop_coroutine();
    std::exception_ptr failure;

    struct ResumeAwaiter : std::suspend_always {
      std::coroutine_handle<> await_suspend(std::coroutine_handle<Promise> ended) const noexcept {
        return ended.promise().awaiter;
      }
    };

    Task get_return_object() { return Task(std::coroutine_handle<Promise>::from_promise(*this)); }
    std::suspend_always initial_suspend() const noexcept { return {}; }
    ResumeAwaiter final_suspend() const noexcept { return {}; }
    void return_void() const {}
    void unhandled_exception() { failure = std::current_exception(); }
  };
  using promise_type = Promise;

  Task(Task&& other) noexcept : handle_(std::exchange(other.handle_, nullptr)) {}
  ~Task() {
    if (handle_) handle_.destroy();
  }

  std::coroutine_handle<> handle() const { return handle_; }
  void rethrow_failure() const {
    if (handle_.promise().failure) std::rethrow_exception(handle_.promise().failure);
  }

  bool await_ready() const { return false; }
  std::coroutine_handle<> await_suspend(std::coroutine_handle<> awaiter) const {
    handle_.promise().awaiter = awaiter;
    return handle_;
  }
  void await_resume() const { rethrow_failure(); }

 private:
  explicit Task(std::coroutine_handle<Promise> handle) : handle_(handle) {}

  std::coroutine_handle<Promise> handle_;
};

}  // namespace framelane::scan
