#include "modules/tensor/infer/ort/library.h"

#include <dlfcn.h>
#include <fmt/core.h>
#include <glob.h>

#include <cstdlib>
#include <span>
#include <vector>

#include "core/shared_library.h"
#include "core/text.h"
#include "framelane/diagnostic.h"
#include "modules/tensor/infer/ort/api.h"

namespace framelane::ort {
namespace {

namespace fs = std::filesystem;

constexpr const char* kName = "libonnxruntime.so.1";
constexpr const char* kFix =
    "Run 'scripts/setup' or 'pip install onnxruntime', or set FRAMELANE_ONNXRUNTIME to the path "
    "of a libonnxruntime.so of release 1.16 or later.";

struct ApiBase {
  void* const* (*get_api)(uint32_t version);
  const char* (*get_version)();
};

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

/// The last match of `pattern` in `folder`, or nothing.
std::string find_in(const std::string& folder, std::string_view pattern) {
  std::string escaped;
  for (const char letter : folder) (escaped += letter == '/' ? "" : "\\") += letter;
  glob_t found{};
  std::string path;
  if (::glob(escaped.append(pattern).c_str(), 0, nullptr, &found) == 0) {
    path = found.gl_pathv[found.gl_pathc - 1];
  }
  ::globfree(&found);
  return path;
}

std::string find_library() {
  std::error_code ignored;
  if (const std::string chosen = variable("FRAMELANE_ONNXRUNTIME"); !chosen.empty()) {
    for (const char* pattern : {"/libonnxruntime.so*", "/*/libonnxruntime.so*"}) {
      if (std::string path = find_in(chosen, pattern); !path.empty()) return path;
    }
    return fs::absolute(chosen, ignored);
  }
  // In a build or a bundle, in an installed tree, and beside the wheel's package.
  for (const char* pattern : {"/libonnxruntime.so.1", "/framelane/libonnxruntime.so.1",
                              "/../../onnxruntime/capi/libonnxruntime.so*"}) {
    const fs::path own = find_in(core_library_folder(), pattern);
    if (fs::exists(own, ignored)) return own.lexically_normal();
  }
  if (::dlopen(kName, RTLD_LAZY | RTLD_LOCAL) != nullptr) return kName;
  const std::string home = variable("HOME");
  for (const std::string& prefix :
       std::vector<std::string>{variable("VIRTUAL_ENV"), variable("CONDA_PREFIX"),
                                home.empty() ? "" : home + "/.local", "/usr/local", "/usr"}) {
    if (prefix.empty()) continue;
    std::string path =
        find_in(prefix, "/lib*/python3*/*-packages/onnxruntime/capi/libonnxruntime.so*");
    if (!path.empty()) return path;
  }
  throw Error("E526", "ONNX Runtime is not installed", kFix);
}

void find_providers(Library& loaded) {
  const auto list =
      reinterpret_cast<Status* (*)(char***, int*)>(loaded.functions[kGetAvailableProviders]);
  const auto release =
      reinterpret_cast<Status* (*)(char**, int)>(loaded.functions[kReleaseAvailableProviders]);
  char** names = nullptr;
  int count = 0;
  if (list(&names, &count) != nullptr) return;
  for (const std::string_view name : std::span(names, count)) {
    loaded.has_tensorrt |= name == "TensorrtExecutionProvider";
    loaded.has_cuda |= name == "CUDAExecutionProvider";
  }
  release(names, count);
}

Library load() {
  // Microsoft's builds send usage reports unless this is set before they start.
  ::setenv("ORT_DISABLE_TELEMETRY", "1", 0);
  Library loaded{.path = find_library()};
  const ApiBase* base = nullptr;
  try {
    base = reinterpret_cast<const ApiBase* (*)()>(load_symbol(loaded.path, "OrtGetApiBase"))();
  } catch (const Error& error) {
    throw Error("E526", fmt::format("ONNX Runtime does not load: {}", error.what()), kFix);
  }
  loaded.version = base->get_version();
  loaded.functions = base->get_api(kApiVersion);
  if (loaded.functions == nullptr) {
    throw Error("E526",
                fmt::format("ONNX Runtime {}, in '{}', is too old", loaded.version, loaded.path),
                kFix);
  }
  find_providers(loaded);
  return loaded;
}

}  // namespace

const Library& library() {
  static const Library loaded = load();
  return loaded;
}

void check(Status* status) {
  if (status == nullptr) return;
  const OwnedStatus owned(status);
  const auto message =
      reinterpret_cast<const char* (*)(const Status*)>(library().functions[kGetErrorMessage]);
  throw Error("E527", fmt::format("ONNX Runtime failed: {}", trimmed(message(status))));
}

}  // namespace framelane::ort
