#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "commands.h"
#include "core/error_text.h"
#include "framelane/diagnostic.h"
#include "logging.h"

namespace framelane::cli {
namespace {

/// Empty, with errno set, if it cannot be started.
std::optional<ExitStatus> run_as_child(const std::vector<char*>& command) {
  const pid_t child = access(command.front(), X_OK) == 0 ? fork() : -1;
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGTERM);
    execv(command.front(), command.data());
    _exit(static_cast<int>(ExitStatus::Failed));
  }
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0) return std::nullopt;
  return WIFEXITED(status) ? static_cast<ExitStatus>(WEXITSTATUS(status)) : ExitStatus::Failed;
}

}  // namespace

ExitStatus bench(std::span<char*> arguments) {
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("framelane-bench");
  std::vector<char*> command{program.data()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.push_back(nullptr);
  if (!logs_json()) {
    execv(program.c_str(), command.data());
  } else if (const auto status = run_as_child(command)) {
    return *status;
  }
  throw Error("E617", fmt::format("cannot start '{}': {}", program, error_text(errno)),
              "Build it with make.");
}

}  // namespace framelane::cli
