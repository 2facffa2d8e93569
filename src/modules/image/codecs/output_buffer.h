#pragma once

#include <exception>
#include <span>
#include <string>

#include "framelane/step.h"
#include "modules/image/codecs/bytes.h"

namespace framelane::codecs {

/// A growing file in pooled memory, which becomes a frame's content with no copy.
///
/// C libraries write to it from callbacks that no exception may cross. So when memory runs out it
/// drops the content and carries on, and finish() throws.
class OutputBuffer {
 public:
  OutputBuffer(StepContext& context, size_t expected_size);

  size_t size() const { return size_; }
  Bytes content() const { return {storage_.planes[0].data, size_}; }

  /// Any gap before `offset` is filled with zeros.
  void write_at(size_t offset, Bytes bytes) noexcept;
  void append(Bytes bytes) noexcept { write_at(size_, bytes); }
  /// Room after the content, to be filled and then committed. Never empty.
  std::span<uint8_t> spare() noexcept;
  void commit(size_t bytes) noexcept { size_ += bytes; }

  Payload finish(std::string codec);

 private:
  bool reserve(size_t capacity) noexcept;

  StepContext& context_;
  size_t capacity_;
  Payload storage_;
  size_t size_ = 0;
  std::exception_ptr failure_;
};

}  // namespace framelane::codecs
