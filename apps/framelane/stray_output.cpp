#include "stray_output.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <array>
#include <atomic>
#include <csignal>
#include <cstdlib>
#include <thread>
#include <utility>

#include "core/descriptor.h"
#include "core/log_entry.h"
#include "core/text.h"

namespace framelane::cli {
namespace {

constexpr size_t kLongestLine = size_t{64} << 10;
constexpr size_t kPipeCapacity = size_t{64} << 10;
/// For the last lines, in case nobody reads standard error any more.
constexpr int kPatienceMilliseconds = 2000;

/// A copy that cannot take the place of a standard stream that was closed.
Descriptor above_standard_streams(const Descriptor& file) {
  return Descriptor(fcntl(file.get(), F_DUPFD_CLOEXEC, STDERR_FILENO + 1));
}

Descriptor make_signal() { return above_standard_streams(Descriptor(eventfd(0, EFD_CLOEXEC))); }

class Capture {
 public:
  /// False, with nothing changed, if the system refuses.
  bool start() {
    std::array<int, 2> ends{-1, -1};
    if (!original_ || !stop_ || !stopped_ || pipe2(ends.data(), O_CLOEXEC) != 0) return false;
    const Descriptor writing(ends[1]);
    reading_ = above_standard_streams(Descriptor(ends[0]));
    std::FILE* log_stream = reading_ ? fdopen(original_.get(), "w") : nullptr;
    if (log_stream == nullptr) return false;
    fcntl(reading_.get(), F_SETFL, O_NONBLOCK);

    sigset_t all;
    sigset_t before;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);  // Ctrl-C is for the SignalWatcher's thread.
    std::thread([this] { relay(); }).detach();
    pthread_sigmask(SIG_SETMASK, &before, nullptr);
    set_log_stream(log_stream);
    dup2(writing.get(), STDERR_FILENO);
    return true;
  }

  void stop() const {
    dup2(original_.get(), STDERR_FILENO);
    eventfd_write(stop_.get(), 1);
    pollfd answer{stopped_.get(), POLLIN};
    poll(&answer, 1, kPatienceMilliseconds);
  }

 private:
  /// It does not wait for the pipe's end, which a child process may keep open.
  void relay() {
    std::array<pollfd, 2> watched{{{reading_.get(), POLLIN}, {stop_.get(), POLLIN}}};
    std::vector<char> bytes(kPipeCapacity);
    while (watched[1].revents == 0) {
      poll(watched.data(), watched.size(), -1);
      const ssize_t size = read(reading_.get(), bytes.data(), bytes.size());
      if (size == 0) watched[0].fd = -1;
      for (const char byte : std::string_view(bytes.data(), std::max<ssize_t>(size, 0))) {
        if (byte == '\n' || byte == '\r') {
          end_line();
        } else if (line_.size() < kLongestLine) {
          line_ += byte;
        }
      }
    }
    end_line();
    eventfd_write(stopped_.get(), 1);
  }

  void end_line() {
    std::string line = std::exchange(line_, {});
    // A cut could fall within a password, where nothing marks it as one.
    if (line.size() == kLongestLine) line.replace(line.rfind(' ') + 1, line.size(), "...");
    if (trimmed(line).empty()) return;
    log_entry({.diagnostic = {.severity = Severity::Warning, .message = std::move(line)},
               .shown_as = Severity::Error,
               .fields = {{"captured", true}}});
  }

  const Descriptor original_{fcntl(STDERR_FILENO, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
  const Descriptor stop_ = make_signal();
  const Descriptor stopped_ = make_signal();
  Descriptor reading_;
  std::string line_;
};

std::atomic<const Capture*> active_capture = nullptr;

}  // namespace

void capture_stray_output() {
  static Capture& capture = *new Capture;  // Never destroyed: the log writes to its descriptor.
  if (!capture.start()) return;
  active_capture = &capture;
  std::atexit(release_stray_output);
  // The last words of a failed assertion would otherwise be lost in the pipe.
  struct sigaction action {};
  action.sa_handler = [](int number) {
    release_stray_output();
    std::raise(number);
  };
  action.sa_flags = SA_RESETHAND;
  sigaction(SIGABRT, &action, nullptr);
}

void release_stray_output() {
  if (const Capture* capture = active_capture.exchange(nullptr)) capture->stop();
}

}  // namespace framelane::cli
