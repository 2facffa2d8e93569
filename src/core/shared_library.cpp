#include "core/shared_library.h"

#include <dlfcn.h>

#include "framelane/diagnostic.h"

namespace framelane {

void* load_symbol(const std::filesystem::path& library, const char* symbol) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) {
    const char* problem = dlerror();
    throw Error("E102", problem != nullptr ? problem : "cannot load " + library.string(),
                "install the library that is named, or rebuild Framelane");
  }
  return address;
}

std::filesystem::path core_library_folder() {
  static const std::filesystem::path folder = [] {
    Dl_info self{};
    dladdr(reinterpret_cast<void*>(&core_library_folder), &self);
    return std::filesystem::weakly_canonical(self.dli_fname).parent_path();
  }();
  return folder;
}

}  // namespace framelane
