// Stand-ins for kernel drivers, written from the kernel's documentation.
//
// With $FAKE_DEVICES set to a folder, /dev/video*, /dev/dma_heap/system and /dev/udmabuf exist only
// as far as that folder has a NAME.json for them, so that no real device is touched. What the
// drivers do, and each misuse that they see, goes to the file `log` there.
#pragma once

#include <poll.h>
#include <sys/types.h>

#include <cerrno>
#include <cstdint>
#include <memory>
#include <nlohmann/json.hpp>
#include <string>

namespace fake {

using Json = nlohmann::json;

/// An open file. Calls come one at a time, and fail with a negative `errno`.
class File {
 public:
  virtual ~File() = default;
  virtual int ioctl(uint32_t request, void* argument) = 0;
  virtual ssize_t write(const void* /*data*/, size_t /*size*/) { return -EINVAL; }
  /// What poll() would answer now.
  virtual short ready_events() { return POLLOUT; }
  /// The real descriptor to map from its start.
  virtual int memory_at(off_t /*offset*/, size_t /*size*/, int /*protection*/) { return -ENODEV; }
  virtual void on_mapped(void* /*start*/, size_t /*size*/) {}
  virtual void on_unmapped(void* /*start*/) {}

  /// Every other ioctl() and poll() then fails with EINTR.
  bool is_interrupted = false;
};

/// Pages that are shared between a driver and the program.
class Memory {
 public:
  explicit Memory(size_t size);
  /// With the pages of another descriptor.
  Memory(size_t size, int descriptor);
  ~Memory();
  Memory(const Memory&) = delete;
  Memory& operator=(const Memory&) = delete;

  void store(const std::string& bytes, size_t offset = 0) const;

  const size_t size;
  const int descriptor;
};

/// Gives `file` a descriptor.
int install(std::shared_ptr<File> file);
void log(const std::string& line);
/// Logs what a program must not do, and returns `-error`.
int misuse(const std::string& what, int error = EINVAL);
std::string in_folder(const std::string& name);
int64_t monotonic_ns();

/// The descriptor of a new DMABUF.
int export_memory(std::shared_ptr<Memory> memory, bool is_writable);

std::shared_ptr<File> open_camera(Json description);
std::shared_ptr<File> open_output(Json description);
std::shared_ptr<File> open_heap();
std::shared_ptr<File> open_udmabuf();

}  // namespace fake
