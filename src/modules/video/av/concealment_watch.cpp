#include "modules/video/av/concealment_watch.h"

#include <mutex>
#include <set>
#include <string_view>

namespace framelane::video {
namespace {

/// Other decoders in the process have `opaque` fields too.
struct Watches {
  std::mutex mutex;
  std::set<void*> alive;
};

Watches& watches() {
  static Watches shared;
  return shared;
}

}  // namespace

ConcealmentWatch::ConcealmentWatch(AVCodecContext& decoder) {
  const std::lock_guard lock(watches().mutex);
  watches().alive.insert(this);
  decoder.opaque = this;
}

ConcealmentWatch::~ConcealmentWatch() {
  const std::lock_guard lock(watches().mutex);
  watches().alive.erase(this);
}

void ConcealmentWatch::read_log(void* source, const char* format) {
  if (!std::string_view(format).starts_with("concealing ")) return;
  if (source == nullptr || *static_cast<const AVClass**>(source) != avcodec_get_class()) return;
  void* watch = static_cast<AVCodecContext*>(source)->opaque;
  const std::lock_guard lock(watches().mutex);
  if (watches().alive.contains(watch)) static_cast<ConcealmentWatch*>(watch)->noticed_ = true;
}

}  // namespace framelane::video
