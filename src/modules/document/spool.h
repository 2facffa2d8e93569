#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "modules/io/posix_file.h"

namespace framelane::document {

/// A run of bytes in a Spool.
struct Extent {
  uint64_t offset = 0;
  uint64_t size = 0;
};

/// A temporary file with no name, in `TMPDIR`, which keeps pages out of memory until their
/// document is complete. Throws FatalError when the system fails it.
class Spool {
 public:
  Spool();

  Extent append(std::span<const uint8_t> bytes);
  std::vector<uint8_t> read(const Extent& extent) const;
  uint64_t size() const;
  int descriptor() const { return file_.get(); }

  [[noreturn]] static void throw_failed(std::string_view reason);

 private:
  io::Descriptor file_;
};

}  // namespace framelane::document
