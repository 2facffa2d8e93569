#include "fuzz/check.h"

#include <algorithm>
#include <fstream>
#include <stdexcept>

#include "support/temp_folder.h"

namespace framelane::fuzz {
namespace {

std::vector<Check>& table() {
  static std::vector<Check> all;
  return all;
}

}  // namespace

bool Check::accepts(std::string_view input) const {
  bool accepted = false;
  return succeeds([&] { accepted = run(input); }) && accepted;
}

CheckTable::CheckTable(std::initializer_list<Check> more) { table().insert(table().end(), more); }

const std::vector<Check>& checks() { return table(); }

void require(bool holds, std::string_view promise) {
  if (!holds) throw std::logic_error("broken promise: " + std::string(promise));
}

void check_diagnostic(const Diagnostic& diagnostic) {
  require(diagnostic.code.size() == 4 && !diagnostic.message.empty(),
          "a diagnostic has a code and a message");
}

std::string_view take_field(std::string_view& input, std::string_view separator) {
  const std::string_view field = input.substr(0, input.find(separator));
  input.remove_prefix(std::min(field.size() + separator.size(), input.size()));
  return field;
}

std::string temporary_path(std::string_view name) {
  static const testing::TempFolder kFolder;
  return kFolder.path() / name;
}

std::string temporary_file(std::string_view name, std::string_view content) {
  std::string path = temporary_path(name);
  std::filesystem::remove(path);  // Some file systems flush a file that is truncated.
  if (!(std::ofstream(path, std::ios::binary) << content).flush()) {
    throw std::runtime_error("cannot write " + path);
  }
  return path;
}

}  // namespace framelane::fuzz
