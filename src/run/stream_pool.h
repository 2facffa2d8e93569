#pragma once

#include <condition_variable>
#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "framelane/device.h"
#include "framelane/diagnostic.h"

namespace framelane::run {

/// A run's device streams. Each has a thread that sleeps on its fences, so that no worker does.
class StreamPool {
 public:
  class Slot;
  /// Marks a stream as busy for as long as it is held. Streams are shared once all are busy.
  using Lease = std::shared_ptr<Slot>;
  /// Gets the error if the device failed.
  using Callback = std::function<void(const Diagnostic* failure)>;

  StreamPool(Device& device, int limit);
  /// Every call must have returned, and every callback must have run.
  ~StreamPool();
  StreamPool(const StreamPool&) = delete;
  StreamPool& operator=(const StreamPool&) = delete;

  /// Starts every thread, so that a run holds as many throughout. Streams are made on demand.
  void start();
  /// The stream whose latest work ends at `after`, so that a chain stays on one stream; failing
  /// that, the least busy.
  Lease acquire(const Fence* after);
  /// Ends a run of work on `slot`.
  std::shared_ptr<const Fence> record(Slot& slot);
  /// Runs `callback` on the slot's thread once `fence` is done.
  void when_done(Slot& slot, std::shared_ptr<const Fence> fence, Callback callback);
  int streams_used() const;

  class Slot {
   public:
    DeviceStream& stream() const { return *stream_; }
    int number() const { return number_; }

   private:
    friend class StreamPool;

    std::unique_ptr<DeviceStream> stream_;
    int number_ = 0;
    int leases_ = 0;
    std::shared_ptr<const Fence> latest_;  ///< Null once other work follows it.
    std::deque<std::pair<std::shared_ptr<const Fence>, Callback>> awaited_;
    std::condition_variable wake_;
    std::jthread watcher_;
  };

 private:
  Slot& choose(const Fence* after);
  void watch(Slot& slot);

  Device& device_;
  mutable std::mutex mutex_;
  bool closing_ = false;
  int used_ = 0;
  std::vector<Slot> slots_;  ///< Last, since their threads use the rest until they are joined.
};

}  // namespace framelane::run
