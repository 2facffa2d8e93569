#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <vector>

#include "render/upload_ring.h"

namespace framelane::render {

/// Fills upload buffers from host frames. One core cannot keep PCIe busy, so threads that start
/// with the first large frame share the work. One thread calls it at a time.
class PlaneCopier {
 public:
  /// `max_threads` counts the caller's.
  explicit PlaneCopier(unsigned max_threads = default_threads()) : max_threads_(max_threads) {}
  ~PlaneCopier();

  void copy(const VideoFrame& frame, const UploadLayout& layout, uint8_t* buffer);

 private:
  struct Band {
    const uint8_t* from;
    ptrdiff_t stride;
    uint8_t* to;
    size_t pitch;
    size_t row_bytes;
    int rows;
  };

  static unsigned default_threads();
  void help();
  bool wait_for_bands();
  void copy_bands();

  unsigned max_threads_;
  std::vector<std::thread> helpers_;
  std::vector<Band> bands_;
  std::atomic<int> unclaimed_ = 0;  ///< Raising it publishes `bands_`.
  std::atomic<int> unfinished_ = 0;
  std::mutex mutex_;
  std::condition_variable wake_;
  bool stopping_ = false;
};

}  // namespace framelane::render
