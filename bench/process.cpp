#include "process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <sstream>
#include <system_error>

#include "timing.h"

namespace framelane::bench {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void throw_errno(const std::string& what) {
  throw std::system_error(errno, std::generic_category(), what);
}

/// A file in memory that any number of programs can append to without being read meanwhile.
class Capture {
 public:
  Capture() : descriptor_(memfd_create("capture", MFD_CLOEXEC)) {
    if (descriptor_ < 0) throw_errno("cannot capture a program's output");
    fcntl(descriptor_, F_SETFL, O_APPEND);
  }
  ~Capture() { close(descriptor_); }
  Capture(const Capture&) = delete;
  Capture& operator=(const Capture&) = delete;

  int descriptor() const { return descriptor_; }
  std::string text() const {
    std::string text(lseek(descriptor_, 0, SEEK_END), '\0');
    if (pread(descriptor_, text.data(), text.size(), 0) < 0) throw_errno("cannot read an output");
    return text.erase(text.find_last_not_of('\n') + 1);
  }

 private:
  int descriptor_;
};

std::vector<char*> copy_environment() {
  std::vector<char*> entries;
  for (char** entry = environ; *entry != nullptr; ++entry) entries.push_back(*entry);
  entries.push_back(nullptr);
  return entries;
}

/// As the user gave it. Starting CUDA adds a request for 32 hardware queues, which peers should not
/// inherit: many processes that each take so many stall.
const std::vector<char*> kEnvironment = copy_environment();

/// `standard` holds the input, output and error descriptors, or -1 to leave one as it is.
/// Returns -1 if the program cannot start.
pid_t start(CommandLine command, const fs::path& folder, const std::array<int, 3>& standard) {
  std::vector<char*> arguments;
  for (std::string& argument : command) arguments.push_back(argument.data());
  arguments.push_back(nullptr);

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addchdir_np(&actions, folder.c_str());
  for (int target = 0; target < 3; ++target) {
    if (standard[target] >= 0) posix_spawn_file_actions_adddup2(&actions, standard[target], target);
  }
  pid_t child = -1;
  const int error =
      posix_spawnp(&child, arguments[0], &actions, nullptr, arguments.data(), kEnvironment.data());
  posix_spawn_file_actions_destroy(&actions);
  return error == 0 ? child : -1;
}

int wait_for(pid_t child) {
  if (child < 0) return kNotInstalled;
  int status = 0;
  while (waitpid(child, &status, 0) < 0) {
    if (errno != EINTR) throw_errno("cannot wait for a program");
  }
  return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}

fs::path program_folder() { return fs::read_symlink("/proc/self/exe").parent_path(); }

fs::path scratch_parent(uintmax_t bytes) {
  const fs::path memory = "/dev/shm";
  std::error_code error;
  const bool fits = fs::space(memory, error).available > bytes && !error;
  return fits && access(memory.c_str(), W_OK) == 0 ? memory : fs::temp_directory_path();
}

}  // namespace

std::string Outcome::problem() const {
  if (status == kNotInstalled) return "not installed";
  return fmt::format("failed with status {}: {}", status, errors.substr(errors.rfind('\n') + 1));
}

Outcome run_commands(const std::vector<CommandLine>& commands, const fs::path& folder) {
  const Capture output;
  const Capture errors;
  std::vector<pid_t> children;
  children.reserve(commands.size());
  const Stopwatch stopwatch;
  for (const CommandLine& command : commands) {
    children.push_back(start(command, folder, {-1, output.descriptor(), errors.descriptor()}));
  }
  int first_failure = 0;
  for (const pid_t child : children) {
    const int status = wait_for(child);
    if (first_failure == 0) first_failure = status;
  }
  return {first_failure, stopwatch.seconds(), output.text(), errors.text()};
}

Row run_self_timed_peer(Row row, const CommandLine& command, int items, const fs::path& folder) {
  const Outcome outcome = run_commands({command}, folder);
  if (outcome.status != 0) {
    if (!outcome.errors.empty()) fmt::print(stderr, "{}: {}\n", row.name, outcome.errors);
    row.note = outcome.problem();
    return row;
  }
  std::istringstream lines(outcome.output);
  for (double seconds = 0; lines >> seconds;) row.seconds.push_back(seconds / items);
  if (row.seconds.empty()) row.note = "failed: it printed no time";
  return row;
}

std::string framelane_program() { return program_folder() / "framelane"; }

std::string peer_script(const std::string& name) {
  return program_folder().parent_path() / "share/framelane/bench" / name;
}

std::optional<std::string> python_with(const std::string& module) {
  const char* chosen = std::getenv("FRAMELANE_BENCH_PYTHON");
  const Outcome outcome =
      run_commands({{chosen != nullptr ? chosen : "python3", "-c",
                     fmt::format("import sys, {}; print(sys.executable)", module)}});
  if (outcome.status != 0) return std::nullopt;
  return outcome.output.substr(outcome.output.rfind('\n') + 1);
}

ScratchFolder::ScratchFolder(uintmax_t bytes) {
  std::string name = fs::absolute(scratch_parent(bytes)) / "framelane-bench-XXXXXX";
  if (mkdtemp(name.data()) == nullptr) throw_errno("cannot make " + name);
  path_ = name;

  // A shell removes the folder when its input closes, which a crash or Ctrl-C does too.
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw_errno("cannot make a pipe");
  cleaner_ = start(
      {"/bin/sh", "-c", R"(trap "" HUP INT TERM; read -r _; command -p rm -rf -- "$0")", name}, "/",
      {ends[0], -1, -1});
  close(ends[0]);
  cleaner_input_ = ends[1];
}

ScratchFolder::~ScratchFolder() {
  close(cleaner_input_);
  if (cleaner_ >= 0) waitpid(cleaner_, nullptr, 0);
}

}  // namespace framelane::bench
