#include <fmt/core.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <filesystem>

#include "commands.h"
#include "framelane/diagnostic.h"

namespace framelane::cli {

void bench(std::span<char*> arguments) {
  std::string program =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("framelane-bench");
  std::vector<char*> command{program.data()};
  command.insert(command.end(), arguments.begin(), arguments.end());
  command.push_back(nullptr);
  execv(program.c_str(), command.data());
  throw Error("E617", fmt::format("cannot start '{}': {}", program, std::strerror(errno)),
              "Build it with make.");
}

}  // namespace framelane::cli
