#include "compat/aprapipes/index_pattern.h"

#include <fmt/core.h>

#include <algorithm>

#include "modules/io/paths.h"

namespace framelane::aprapipes {

IndexPattern::IndexPattern(const Properties& properties) {
  const std::string path = io::resolve_user_path(properties.text(kPatternKey));
  const size_t name_start = path.rfind('/') + 1;
  folder_ = path.substr(0, name_start);
  name_ = path.substr(name_start);
}

std::string IndexPattern::name_for(uint64_t index) const {
  std::string name = name_;
  for (size_t start = name.find('?'); start != std::string::npos; start = name.find('?', start)) {
    const size_t digits = std::min(name.find_first_not_of('?', start), name.size()) - start;
    name.replace(start, digits, fmt::format("{:0{}}", index, digits));
  }
  return name;
}

}  // namespace framelane::aprapipes
