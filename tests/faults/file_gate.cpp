// Preloaded, it holds each call on a file below the working folder until a test lets it pass, so
// that a fault strikes at a chosen moment however short the run. $FILE_GATE is the descriptor of a
// socket pair. A call sends "NAME PATH", and gets one byte: zero, or the errno to fail with. Once
// the test has closed its end, all calls pass.

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <mutex>
#include <string>

/// The C library's own function.
#define REAL(name) reinterpret_cast<decltype(&::name)>(dlsym(RTLD_NEXT, #name))

namespace {

using PathBuffer = std::array<char, PATH_MAX>;

int gate = -1;
PathBuffer root;
/// Held through the call itself, so that no file changes while the test looks.
std::mutex one_at_a_time;

/// Child processes are left alone.
__attribute__((constructor)) void connect_to_test() {
  const char* descriptor = getenv("FILE_GATE");
  if (descriptor == nullptr || getcwd(root.data(), root.size()) == nullptr) return;
  gate = std::stoi(descriptor);
  fcntl(gate, F_SETFD, FD_CLOEXEC);
  unsetenv("FILE_GATE");
}

std::string path_of(int descriptor) {
  PathBuffer path{};
  const std::string link = "/proc/self/fd/" + std::to_string(descriptor);
  return readlink(link.c_str(), path.data(), path.size() - 1) > 0 && path[0] == '/' ? path.data()
                                                                                    : "";
}

template <class Result, class Call>
Result gated(const std::string& name, const std::string& path, Result failure, const Call& call) {
  const bool is_watched =
      !path.empty() && (path[0] != '/' || path.starts_with(root.data() + std::string("/")));
  if (gate < 0 || !is_watched) return call();
  const std::lock_guard lock(one_at_a_time);
  const std::string message = name + ' ' + path;
  unsigned char error = 0;
  if (send(gate, message.data(), message.size(), MSG_NOSIGNAL) > 0) {
    TEMP_FAILURE_RETRY(recv(gate, &error, 1, 0));
  }
  if (error == 0) return call();
  errno = error;
  return failure;
}

}  // namespace

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
extern "C" {

int open(const char* path, int flags, ...) {
  va_list arguments;
  va_start(arguments, flags);
  const bool has_mode = (flags & O_CREAT) != 0 || (flags & O_TMPFILE) == O_TMPFILE;
  const mode_t mode = has_mode ? va_arg(arguments, mode_t) : 0;
  va_end(arguments);
  return gated("open", path, -1, [&] { return REAL(open)(path, flags, mode); });
}

FILE* fopen(const char* path, const char* mode) {
  return gated<FILE*>("open", path, nullptr, [&] { return REAL(fopen)(path, mode); });
}

ssize_t read(int file, void* data, size_t size) {
  return gated<ssize_t>("read", path_of(file), -1, [&] { return REAL(read)(file, data, size); });
}

ssize_t pread(int file, void* data, size_t size, off_t offset) {
  return gated<ssize_t>("read", path_of(file), -1,
                        [&] { return REAL(pread)(file, data, size, offset); });
}

ssize_t write(int file, const void* data, size_t size) {
  return gated<ssize_t>("write", path_of(file), -1, [&] { return REAL(write)(file, data, size); });
}

int linkat(int from_folder, const char* from, int to_folder, const char* to, int flags) noexcept {
  return gated("link", to, -1,
               [&] { return REAL(linkat)(from_folder, from, to_folder, to, flags); });
}

int rename(const char* from, const char* to) noexcept {
  return gated("rename", to, -1, [&] { return REAL(rename)(from, to); });
}

int open64(const char* path, int flags, ...) __attribute__((alias("open")));
FILE* fopen64(const char* path, const char* mode) __attribute__((alias("fopen")));
ssize_t pread64(int file, void* data, size_t size, off64_t offset) __attribute__((alias("pread")));
}
// NOLINTEND(readability-inconsistent-declaration-parameter-name)
