// Takes the C library's place for the calls that reach a fake file.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <chrono>
#include <cstdarg>
#include <fstream>
#include <map>
#include <mutex>
#include <thread>

#include "fake_file.h"

/// The C library's own function.
#define REAL(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

namespace fake {
namespace {

/// Read without the lock, since a signal handler may write to some other descriptor.
std::array<std::atomic<bool>, 4096> is_fake;
std::atomic<bool> has_mappings;

struct Kernel {
  std::recursive_mutex mutex;
  std::map<int, std::shared_ptr<File>> files;
  std::map<void*, std::shared_ptr<File>> mappings;
  std::map<uint32_t, bool> was_interrupted;  ///< By request; zero stands for poll().
};

/// Never destroyed, so that it outlives the program's own statics.
Kernel& kernel() {
  static auto* instance = new Kernel;
  return *instance;
}

bool is_ours(int descriptor) {
  return descriptor >= 0 && descriptor < std::ssize(is_fake) && is_fake[descriptor];
}

template <class Result>
Result with_errno(Result result) {
  if (result >= 0) return result;
  errno = static_cast<int>(-result);
  return -1;
}

template <class Call>
auto on_file(int descriptor, Call call) {
  const std::lock_guard lock(kernel().mutex);
  return with_errno(call(*kernel().files.at(descriptor)));
}

bool interrupts(const File& file, uint32_t request) {
  return file.is_interrupted && (kernel().was_interrupted[request] ^= true);
}

bool is_device(std::string_view path) {
  return getenv("FAKE_DEVICES") != nullptr &&
         (path.starts_with("/dev/video") || path.starts_with("/dev/dma_heap/") ||
          path == "/dev/udmabuf");
}

std::string description_of(const std::string& device) {
  return in_folder(device.substr(device.rfind('/') + 1) + ".json");
}

int open_device(const std::string& path) {
  std::ifstream text(description_of(path));
  if (!text) return -ENOENT;
  const Json description = Json::parse(text);
  if (description.contains("open_error")) return -description["open_error"].get<int>();
  const std::shared_ptr<File> file = path == "/dev/udmabuf"            ? open_udmabuf()
                                     : !path.starts_with("/dev/video") ? open_heap()
                                     : description.contains("modes")   ? open_camera(description)
                                                                       : open_output(description);
  file->is_interrupted = description.value("interrupted", false);
  return install(file);
}

int open_any(const char* path, int flags, va_list arguments) {
  if (is_device(path)) return with_errno(open_device(path));
  const bool creates = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  return REAL(open)(path, flags, creates ? va_arg(arguments, mode_t) : 0);
}

int poll_file(pollfd& watched, int timeout_ms) {
  const int64_t end = monotonic_ns() + int64_t{timeout_ms} * 1'000'000;
  if (on_file(watched.fd, [](File& file) { return interrupts(file, 0) ? -EINTR : 0; }) < 0)
    return -1;
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(1))) {
    const int ready = on_file(watched.fd, [](File& file) { return file.ready_events(); });
    watched.revents = static_cast<short>(ready & (watched.events | POLLERR | POLLHUP));
    if (watched.revents != 0) return 1;
    if (timeout_ms >= 0 && monotonic_ns() >= end) return 0;
  }
}

void* map_file(void* address, size_t size, int protection, int flags, int descriptor,
               off_t offset) {
  const std::lock_guard lock(kernel().mutex);
  const std::shared_ptr<File> file = kernel().files.at(descriptor);
  const int memory = (flags & MAP_SHARED) != 0 ? file->memory_at(offset, size, protection)
                                               : misuse("a private mapping");
  if (with_errno(memory) < 0) return MAP_FAILED;
  void* start = REAL(mmap)(address, size, protection, flags, memory, 0);
  if (start == MAP_FAILED) return start;
  has_mappings = true;
  kernel().mappings[start] = file;
  file->on_mapped(start, size);
  return start;
}

}  // namespace

Memory::Memory(size_t size) : size(size), descriptor(memfd_create("fake", MFD_CLOEXEC)) {
  if (ftruncate(descriptor, static_cast<off_t>(size)) != 0) abort();
}

Memory::Memory(size_t size, int descriptor) : size(size), descriptor(dup(descriptor)) {}

Memory::~Memory() { close(descriptor); }

void Memory::store(const std::string& bytes, size_t offset) const {
  if (offset + bytes.size() > size) abort();
  if (pwrite(descriptor, bytes.data(), bytes.size(), static_cast<off_t>(offset)) < 0) abort();
}

int install(std::shared_ptr<File> file) {
  const std::lock_guard lock(kernel().mutex);
  const int descriptor = memfd_create("fake-file", MFD_CLOEXEC);
  kernel().files[descriptor] = std::move(file);
  is_fake.at(descriptor) = true;
  return descriptor;
}

void log(const std::string& line) { std::ofstream(in_folder("log"), std::ios::app) << line + "\n"; }

int misuse(const std::string& what, int error) {
  log("misuse " + what);
  return -error;
}

std::string in_folder(const std::string& name) { return getenv("FAKE_DEVICES") + ("/" + name); }

int64_t monotonic_ns() { return std::chrono::steady_clock::now().time_since_epoch().count(); }

}  // namespace fake

extern "C" {

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const int result = fake::open_any(path, flags, arguments);
  va_end(arguments);
  return result;
}

/// What open() becomes in a fortified program.
int __open64_2(const char* path, int flags) { return open(path, flags); }

int access(const char* path, int mode) noexcept {
  return REAL(access)(fake::is_device(path) ? fake::description_of(path).c_str() : path, mode);
}

int close(int descriptor) {
  if (fake::is_ours(descriptor)) {
    const std::lock_guard lock(fake::kernel().mutex);
    fake::is_fake[descriptor] = false;
    std::ignore = fake::kernel().files.extract(descriptor);
  }
  return REAL(close)(descriptor);
}

int ioctl(int descriptor, unsigned long request, ...) noexcept {
  va_list arguments;
  va_start(arguments, request);
  void* argument = va_arg(arguments, void*);
  va_end(arguments);
  if (!fake::is_ours(descriptor)) return REAL(ioctl)(descriptor, request, argument);
  return fake::on_file(descriptor, [&](fake::File& file) {
    return fake::interrupts(file, request) ? -EINTR : file.ioctl(request, argument);
  });
}

ssize_t write(int descriptor, const void* data, size_t size) {
  static const auto real = REAL(write);
  if (!fake::is_ours(descriptor)) return real(descriptor, data, size);
  return fake::on_file(descriptor, [&](fake::File& file) { return file.write(data, size); });
}

int poll(pollfd* watched, nfds_t count, int timeout_ms) {
  if (count == 1 && fake::is_ours(watched->fd)) return fake::poll_file(*watched, timeout_ms);
  return REAL(poll)(watched, count, timeout_ms);
}

void* mmap(void* address, size_t size, int protection, int flags, int descriptor,
           off_t offset) noexcept {
  const auto map = fake::is_ours(descriptor) ? fake::map_file : REAL(mmap);
  return map(address, size, protection, flags, descriptor, offset);
}

int munmap(void* start, size_t size) noexcept {
  if (fake::has_mappings) {
    const std::lock_guard lock(fake::kernel().mutex);
    if (const auto entry = fake::kernel().mappings.extract(start))
      entry.mapped()->on_unmapped(start);
  }
  return REAL(munmap)(start, size);
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));
void* mmap64(void* address, size_t size, int protection, int flags, int descriptor,
             off64_t offset) noexcept __attribute__((alias("mmap")));
}
