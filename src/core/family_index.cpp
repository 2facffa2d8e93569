#include "core/family_index.h"

#include <fstream>
#include <nlohmann/json.hpp>

namespace framelane {

FamilyIndex read_family_index(const std::filesystem::path& file) {
  try {
    const auto json = nlohmann::json::parse(std::ifstream(file));
    FamilyIndex index{.family = json.at("family").get<std::string>(),
                      .library = json.value("library", ""),
                      .missing = json.value("missing", "")};
    for (const auto& module : json.at("modules")) {
      index.modules.push_back({.name = module.at("name").get<std::string>(),
                               .role = module.value("role", "none"),
                               .handles = module.value("handles", std::vector<std::string>())});
    }
    return index;
  } catch (const std::exception& error) {
    throw Error("E102", file.string() + " is no family index: " + error.what(),
                "rebuild the family, or remove the file");
  }
}

void write_family_index(const FamilyIndex& index, const std::filesystem::path& file) {
  auto modules = nlohmann::json::array();
  for (const FamilyIndex::Entry& entry : index.modules) {
    modules.push_back({{"name", entry.name}, {"role", entry.role}, {"handles", entry.handles}});
  }
  const nlohmann::json json{
      {"family", index.family}, {"library", index.library}, {"modules", modules}};
  std::ofstream out(file);
  if (!(out << json.dump(1) << '\n').flush()) throw Error("E102", "cannot write " + file.string());
}

}  // namespace framelane
