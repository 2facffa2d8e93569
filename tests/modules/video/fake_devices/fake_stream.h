#pragma once

#include <linux/videodev2.h>

#include <deque>
#include <vector>

#include "fake_file.h"

namespace fake {

/// A camera's buffers, and the frames that fall due for them.
class Stream {
 public:
  Stream(const Json& camera, uint32_t type) : camera_(camera), type_(type) {}

  bool has_buffers() const { return !buffers_.empty(); }
  bool is_streaming() const { return rate_ != 0; }
  bool is_unplugged() const { return is_unplugged_; }

  int request_buffers(v4l2_requestbuffers& request, const Json& mode);
  int query(v4l2_buffer& request) const;
  int queue(v4l2_buffer& request);
  int dequeue(v4l2_buffer& request);
  int export_buffer(v4l2_exportbuffer& request) const;
  int start(int rate);
  int stop();
  short ready_events();
  int memory_at(off_t offset, size_t size) const;

 private:
  struct Buffer {
    std::vector<std::shared_ptr<Memory>> memories;
    std::vector<uint32_t> used;
    bool is_with_driver = false;
    bool is_damaged = false;
    uint32_t frame = 0;
  };

  bool is_valid(const v4l2_buffer& request) const;
  int64_t due_time(uint32_t frame) const;
  void run_sensor();
  void fill(Buffer& buffer, const std::string& mishap) const;

  const Json& camera_;
  const uint32_t type_;
  const Json* mode_ = nullptr;
  std::vector<Buffer> buffers_;
  std::deque<uint32_t> empty_;
  std::deque<uint32_t> filled_;
  int rate_ = 0;  ///< Zero unless it streams.
  int64_t start_ns_ = 0;
  uint32_t next_frame_ = 0;
  bool is_unplugged_ = false;
};

}  // namespace fake
