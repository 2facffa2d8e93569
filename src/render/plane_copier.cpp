#include "render/plane_copier.h"

#include <algorithm>
#include <chrono>
#include <cstring>

#ifdef __SSE2__
#include <emmintrin.h>
#endif

namespace framelane::render {
namespace {

constexpr size_t kBandBytes = size_t{128} << 10;
constexpr size_t kBytesPerThread = size_t{1} << 20;
/// Waking a thread can take as long as its share of a frame, so it stays awake for this long.
constexpr std::chrono::microseconds kSpinTime{200};

/// Only the GPU reads the buffer, so stores go past the cache, which saves fetching each line.
void copy_row(uint8_t* to, const uint8_t* from, size_t bytes) {
  size_t done = 0;
#ifdef __SSE2__
  if (reinterpret_cast<uintptr_t>(to) % sizeof(__m128i) == 0) {
    for (; done + sizeof(__m128i) <= bytes; done += sizeof(__m128i)) {
      _mm_stream_si128(reinterpret_cast<__m128i*>(to + done),
                       _mm_loadu_si128(reinterpret_cast<const __m128i*>(from + done)));
    }
  }
#endif
  std::memcpy(to + done, from + done, bytes - done);
}

void finish_stores() {
#ifdef __SSE2__
  _mm_sfence();
#endif
}

/// Says whether `ready` came true within kSpinTime.
template <class Condition>
bool spin_until(const Condition& ready) {
  const auto deadline = std::chrono::steady_clock::now() + kSpinTime;
  while (!ready()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
#ifdef __SSE2__
    _mm_pause();
#endif
  }
  return true;
}

}  // namespace

unsigned PlaneCopier::default_threads() {
  return std::clamp(std::thread::hardware_concurrency() * 3 / 4, 1U, 12U);
}

PlaneCopier::~PlaneCopier() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  wake_.notify_all();
  for (std::thread& helper : helpers_) helper.join();
}

void PlaneCopier::copy(const VideoFrame& frame, const UploadLayout& layout, uint8_t* buffer) {
  bands_.clear();
  for (int index = 0; index < layout.count; ++index) {
    const FramePlane& from = frame.planes[index];
    const UploadPlane& to = layout.planes[index];
    const int height = to.shape.size.height;
    const int rows = static_cast<int>(kBandBytes / to.pitch) + 1;
    for (int top = 0; top < height; top += rows) {
      bands_.push_back({from.data + top * from.stride, from.stride,
                        buffer + to.offset + top * to.pitch, to.pitch, to.shape.row_bytes(),
                        std::min(rows, height - top)});
    }
  }
  const size_t threads = std::min<size_t>(max_threads_, layout.pixel_bytes / kBytesPerThread);
  while (helpers_.size() + 1 < threads) helpers_.emplace_back([this] { help(); });

  unfinished_ = static_cast<int>(bands_.size());
  {
    const std::lock_guard lock(mutex_);
    unclaimed_ = static_cast<int>(bands_.size());
  }
  if (threads > 1) wake_.notify_all();
  copy_bands();
  while (!spin_until([this] { return unfinished_ == 0; })) std::this_thread::yield();
}

void PlaneCopier::help() {
  while (wait_for_bands()) copy_bands();
}

bool PlaneCopier::wait_for_bands() {
  if (spin_until([this] { return unclaimed_ > 0; })) return true;
  std::unique_lock lock(mutex_);
  wake_.wait(lock, [this] { return stopping_ || unclaimed_ > 0; });
  return !stopping_;
}

void PlaneCopier::copy_bands() {
  for (int left = unclaimed_; left > 0; left = unclaimed_) {
    if (!unclaimed_.compare_exchange_weak(left, left - 1)) continue;
    const Band& band = bands_[bands_.size() - left];
    for (int row = 0; row < band.rows; ++row) {
      copy_row(band.to + row * band.pitch, band.from + row * band.stride, band.row_bytes);
    }
    finish_stores();
    --unfinished_;
  }
}

}  // namespace framelane::render
