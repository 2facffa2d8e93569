#include "framelane/registry.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <mutex>
#include <set>

#include "core/family_index.h"
#include "core/pinned_source.h"
#include "core/shared_library.h"
#include "core/text.h"
#include "framelane/log.h"
#include "framelane/module.h"

namespace framelane {
namespace {

struct Family {
  FamilyIndex index;
  std::filesystem::path folder;
  bool loaded = false;
  bool cuda_loaded = false;
};

bool has_subject(const std::vector<std::string>& handles, std::string_view subject) {
  return subject.empty() || std::ranges::find(handles, subject) != handles.end();
}

}  // namespace

struct Registry::State {
  std::recursive_mutex mutex;  // A family calls add() while it is being loaded.
  std::vector<std::unique_ptr<Family>> families;
  std::map<std::string, Family*, std::less<>> family_of;
  std::map<std::string, ModuleSchema, std::less<>> schemas;
  std::map<std::string, StepFactory, std::less<>> cuda_factories;
};

Registry::Registry() : state_(std::make_unique<State>()) {}

Registry::~Registry() = default;

Registry& Registry::shared() {
  static Registry& registry = *[] {
    auto* installed = new Registry;  // Never destroyed: plans point into it.
    installed->add_installed();
    return installed;
  }();
  return registry;
}

void Registry::add_installed() {
  add_folder(family_folder());
  const char* plugin_path = std::getenv("FRAMELANE_PLUGIN_PATH");
  for (const auto folder : split_list(plugin_path != nullptr ? plugin_path : "", ":")) {
    add_folder(folder);
  }
}

std::filesystem::path Registry::family_folder() { return core_library_folder() / "framelane"; }

void Registry::add_folder(const std::filesystem::path& folder) {
  std::error_code problem;
  std::set<std::filesystem::path> files;
  for (const auto& entry : std::filesystem::directory_iterator(folder, problem)) {
    if (entry.path().native().ends_with(".family.json")) files.insert(entry.path());
  }
  if (problem) {
    log(Severity::Warning,
        fmt::format("cannot look for modules in {}: {}", folder.string(), problem.message()));
  }
  for (const std::filesystem::path& file : files) {
    try {
      auto family = std::make_unique<Family>(
          Family{read_family_index(file), std::filesystem::absolute(folder)});
      const std::lock_guard lock(state_->mutex);
      for (const FamilyIndex::Entry& entry : family->index.modules) {
        state_->family_of.emplace(entry.name, family.get());
      }
      state_->families.push_back(std::move(family));
    } catch (const Error& error) {
      log(Severity::Warning, error.what());
    }
  }
}

void Registry::add_library(const std::filesystem::path& library) {
  using Entry = decltype(&framelane_register_family);
  const auto entry = reinterpret_cast<Entry>(load_symbol(library, "framelane_register_family"));
  const std::lock_guard lock(state_->mutex);
  const int version = entry(kPluginAbiVersion, this);
  if (version != kPluginAbiVersion) {
    throw Error("E102",
                fmt::format("{} was built for plugin interface {}; expected {}", library.string(),
                            version, kPluginAbiVersion),
                "rebuild it against this Framelane");
  }
}

void Registry::add(ModuleSchema schema) {
  const std::lock_guard lock(state_->mutex);
  std::string name = schema.name;
  if (state_->schemas.contains(name)) {
    throw Error("E102", fmt::format("two modules are named '{}'", name), "rename the plugin's");
  }
  offer_pinned_memory(schema);
  state_->schemas.emplace(std::move(name), std::move(schema));
}

void Registry::add_cuda(std::string type, StepFactory factory) {
  const std::lock_guard lock(state_->mutex);
  state_->cuda_factories.insert_or_assign(std::move(type), std::move(factory));
}

std::vector<std::string> Registry::names() const {
  const std::lock_guard lock(state_->mutex);
  std::set<std::string> names;
  for (const auto& [name, family] : state_->family_of) names.insert(name);
  for (const auto& [name, schema] : state_->schemas) names.insert(name);
  return {names.begin(), names.end()};
}

const ModuleSchema* Registry::find(std::string_view name) {
  const std::lock_guard lock(state_->mutex);
  const auto indexed = state_->family_of.find(name);
  if (!state_->schemas.contains(name) && indexed != state_->family_of.end()) {
    Family& family = *indexed->second;
    if (!family.index.missing.empty()) {
      throw Error(
          "E102",
          fmt::format("{} is in the {} family, which was not built", name, family.index.family),
          family.index.missing);
    }
    if (!family.loaded) add_library(family.folder / family.index.library);
    family.loaded = true;
  }
  const auto found = state_->schemas.find(name);
  return found != state_->schemas.end() ? &found->second : nullptr;
}

const ModuleSchema* Registry::find(Role role, std::string_view subject) {
  const std::lock_guard lock(state_->mutex);
  // The index goes first, so that the answer does not depend on what happens to be loaded.
  for (const auto& family : state_->families) {
    for (const FamilyIndex::Entry& entry : family->index.modules) {
      if (entry.role == to_string(role) && has_subject(entry.handles, subject)) {
        return find(entry.name);
      }
    }
  }
  for (const auto& [name, schema] : state_->schemas) {
    if (schema.role == role && has_subject(schema.handles, subject)) return &schema;
  }
  return nullptr;
}

StepFactory Registry::cuda_factory(std::string_view type) {
  const std::lock_guard lock(state_->mutex);
  const auto indexed = state_->family_of.find(type);
  if (indexed != state_->family_of.end() && !indexed->second->cuda_loaded) {
    Family& family = *indexed->second;
    const auto library =
        family.folder / fmt::format("libframelane-{}-cuda.so", family.index.family);
    if (std::filesystem::exists(library)) add_library(library);
    family.cuda_loaded = true;
  }
  const auto found = state_->cuda_factories.find(type);
  if (found == state_->cuda_factories.end()) {
    throw Error("E103", fmt::format("the CUDA implementation of {} was not built", type),
                "install the whole CUDA toolkit and build again, or use --device cpu");
  }
  return found->second;
}

}  // namespace framelane
