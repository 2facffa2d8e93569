#include "cuda/capture_pause.h"

#include <atomic>

namespace framelane::cuda {
namespace {

std::mutex capturing;
std::atomic<int> pauses = 0;

}  // namespace

CapturePause::CapturePause() {
  const std::lock_guard lock(capturing);
  pauses += 1;
}

CapturePause::~CapturePause() { pauses -= 1; }

std::unique_lock<std::mutex> lock_for_capture() {
  std::unique_lock lock(capturing);
  if (pauses > 0) lock.unlock();
  return lock;
}

}  // namespace framelane::cuda
