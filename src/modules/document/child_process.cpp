#include "modules/document/child_process.h"

#include <fcntl.h>
#include <fmt/core.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>

#include "modules/io/posix_file.h"

namespace framelane::document {
namespace {

using Outcome = ChildResult::Outcome;

constexpr size_t kKeptErrorBytes = 4096;
constexpr int kPollMilliseconds = 100;

struct Pipe {
  Pipe() {
    std::array<int, 2> ends{-1, -1};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) return;
    reading = io::Descriptor(ends[0]);
    writing = io::Descriptor(ends[1]);
  }

  io::Descriptor reading;
  io::Descriptor writing;
};

/// Returns an error number. The child has a process group of its own, so that Ctrl-C reaches this
/// process alone and does not look like a page that failed.
int spawn(std::vector<std::string>& arguments, const Pipe& output, const Pipe& errors, pid_t& id) {
  std::vector<char*> pointers;
  pointers.reserve(arguments.size() + 1);
  for (std::string& argument : arguments) pointers.push_back(argument.data());
  pointers.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, output.writing.get(), STDOUT_FILENO);
  posix_spawn_file_actions_adddup2(&actions, errors.writing.get(), STDERR_FILENO);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigaddset(&signals, SIGPIPE);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setflags(&attributes,
                           POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  const int error = posix_spawnp(&id, pointers[0], &actions, &attributes, pointers.data(), environ);
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

/// A child that does not outlive this object.
class Child {
 public:
  explicit Child(pid_t id) : id_(id) {}
  ~Child() {
    if (id_ == 0) return;
    kill(id_, SIGKILL);
    wait();
  }
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  /// Why it failed; empty if it did not.
  std::string wait() {
    int status = 0;
    while (waitpid(id_, &status, 0) < 0 && errno == EINTR) continue;
    id_ = 0;
    if (WIFSIGNALED(status)) return fmt::format("it was ended by signal {}", WTERMSIG(status));
    return WEXITSTATUS(status) == 0 ? ""
                                    : fmt::format("it exited with status {}", WEXITSTATUS(status));
  }

 private:
  pid_t id_;
};

/// Reads until both pipes are closed. Returns the limit that was broken, if any.
std::string collect(const Pipe& output, const Pipe& errors, const ChildLimits& limits,
                    ChildResult& result) {
  const auto deadline = std::chrono::steady_clock::now() + limits.time;
  std::array<pollfd, 2> pipes{{{output.reading.get(), POLLIN}, {errors.reading.get(), POLLIN}}};
  const std::array texts{&result.output, &result.errors};
  std::array<char, size_t{64} << 10> chunk;
  while (pipes[0].fd >= 0 || pipes[1].fd >= 0) {
    if (limits.is_cancelled()) {
      result.outcome = Outcome::Cancelled;
      return "the run was stopped";
    }
    if (std::chrono::steady_clock::now() > deadline) {
      return fmt::format("it took more than the limit of {} s", limits.time.count());
    }
    if (poll(pipes.data(), pipes.size(), kPollMilliseconds) <= 0) continue;
    for (size_t i = 0; i < pipes.size(); ++i) {
      if (pipes[i].revents == 0) continue;
      const ssize_t count = read(pipes[i].fd, chunk.data(), chunk.size());
      if (count > 0) texts[i]->append(chunk.data(), count);
      if (count == 0 || (count < 0 && errno != EINTR)) pipes[i].fd = -1;
    }
    if (result.output.size() > limits.output_bytes) return "it wrote more than was expected";
    if (result.errors.size() > kKeptErrorBytes) result.errors.resize(kKeptErrorBytes);
  }
  return {};
}

}  // namespace

ChildResult run_child(std::vector<std::string> arguments, const ChildLimits& limits) {
  Pipe output;
  Pipe errors;
  pid_t id = 0;
  const int error = output.reading && errors.reading ? spawn(arguments, output, errors, id) : errno;
  if (id == 0 || error != 0) {
    return {error == ENOENT ? Outcome::NotFound : Outcome::Failed,
            "it cannot be started: " + io::error_text(error)};
  }
  Child child(id);
  output.writing.close();
  errors.writing.close();
  ChildResult result;
  result.output.reserve(limits.output_bytes);
  result.failure = collect(output, errors, limits, result);
  if (result.failure.empty()) result.failure = child.wait();
  if (result.failure.empty()) result.outcome = Outcome::Succeeded;
  return result;
}

}  // namespace framelane::document
