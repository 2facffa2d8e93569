#include "modules/document/spool.h"

#include <fcntl.h>
#include <fmt/core.h>

#include <cerrno>
#include <cstdlib>

namespace framelane::document {
namespace {

std::string temporary_folder() {
  const char* folder = std::getenv("TMPDIR");
  return folder != nullptr && *folder != '\0' ? folder : "/tmp";
}

/// Repeats `transfer(done)`, a read or a write, until `size` bytes are done.
template <class Transfer>
void transfer_all(size_t size, const Transfer& transfer) {
  for (size_t done = 0; done < size;) {
    const ssize_t count = transfer(done);
    if (count == 0) Spool::throw_failed("it ends early");
    if (count < 0 && errno != EINTR) Spool::throw_failed(io::error_text(errno));
    if (count > 0) done += count;
  }
}

}  // namespace

Spool::Spool() {
  std::string name = temporary_folder() + "/framelane-XXXXXX";
  file_ = io::Descriptor(mkostemp(name.data(), O_CLOEXEC));
  if (!file_) throw_failed(io::error_text(errno));
  unlink(name.c_str());
}

Extent Spool::append(std::span<const uint8_t> bytes) {
  const Extent extent{size(), bytes.size()};
  transfer_all(bytes.size(), [&](size_t done) {
    return pwrite(file_.get(), &bytes[done], bytes.size() - done, extent.offset + done);
  });
  return extent;
}

std::vector<uint8_t> Spool::read(const Extent& extent) const {
  std::vector<uint8_t> bytes(extent.size);
  transfer_all(bytes.size(), [&](size_t done) {
    return pread(file_.get(), &bytes[done], bytes.size() - done, extent.offset + done);
  });
  return bytes;
}

uint64_t Spool::size() const {
  struct stat status {};
  if (fstat(file_.get(), &status) != 0) throw_failed(io::error_text(errno));
  return status.st_size;
}

void Spool::throw_failed(std::string_view reason) {
  throw FatalError(
      "E646", fmt::format("cannot use a temporary file in '{}': {}", temporary_folder(), reason),
      "Set TMPDIR to a folder with room for the output.");
}

}  // namespace framelane::document
