#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "framelane/schema.h"

namespace framelane {

/// The module types. A family is a shared library with an index file (`NAME.family.json`) beside
/// it, and is loaded when one of its modules is first asked for. Thread-safe. Schemas live as long
/// as the registry.
class Registry {
 public:
  Registry();
  ~Registry();
  Registry(const Registry&) = delete;
  Registry& operator=(const Registry&) = delete;

  /// Knows the installed families, and those in the folders that FRAMELANE_PLUGIN_PATH lists.
  static Registry& shared();
  /// Where the installed families are: `framelane/` beside the core library.
  static std::filesystem::path family_folder();

  /// Adds the families that shared() knows, for a registry that is to have modules of its own too.
  void add_installed();
  /// Reads every index in `folder`. A damaged one is logged and passed over.
  void add_folder(const std::filesystem::path& folder);
  /// Loads a family library now, with no index. Throws Error.
  void add_library(const std::filesystem::path& library);
  /// Throws Error if the name is taken.
  void add(ModuleSchema schema);
  void add_cuda(std::string type, StepFactory factory);

  /// Sorted. Loads nothing.
  std::vector<std::string> names() const;
  /// Null for an unknown name. Throws Error, saying what to install, if its family cannot load.
  const ModuleSchema* find(std::string_view name);
  /// The module with `role` whose `handles` has `subject`; any subject will do when it is empty.
  const ModuleSchema* find(Role role, std::string_view subject = {});
  /// Loads the family's CUDA half. Throws Error, saying why, if there is no such implementation.
  StepFactory cuda_factory(std::string_view type);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace framelane
