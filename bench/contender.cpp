#include "contender.h"

#include <fmt/format.h>

#include <stdexcept>

namespace framelane::bench {

void Contender::run_once(const std::filesystem::path& folder, double items) {
  if (commands.empty()) return;
  const Outcome outcome = run_commands(commands, folder);
  if (outcome.status == 0) return row.seconds.push_back(outcome.seconds / items);
  if (row.kind != RowKind::Peer) {
    throw std::runtime_error(fmt::format("{} {}\n{}", row.name, outcome.problem(), outcome.errors));
  }
  row = {row.name, row.kind, {}, outcome.problem()};
  commands.clear();
}

Contender framelane_run(Row row, const std::string& line, const Options& options) {
  CommandLine command{framelane_program(),
                      "run",
                      line,
                      "--device",
                      "cpu",
                      "--threads",
                      std::to_string(options.run.threads)};
  if (!options.disabled.empty()) command.insert(command.end(), {"--disable", options.disabled});
  return {std::move(row), {command}};
}

}  // namespace framelane::bench
