#include "cuda/kernel_compiler.h"

#include <dlfcn.h>
#include <fmt/format.h>
#include <nvrtc.h>
#include <unistd.h>

#include <algorithm>
#include <fstream>
#include <memory>
#include <mutex>
#include <optional>
#include <sstream>
#include <vector>

#include "core/digest.h"
#include "framelane/diagnostic.h"

namespace framelane::cuda {
namespace {

namespace fs = std::filesystem;

std::vector<const char*> options_for(Arithmetic arithmetic) {
  if (arithmetic == Arithmetic::Exact) return {"-std=c++20", "-fmad=false"};
  return {"-std=c++20", "-prec-div=false", "-prec-sqrt=false"};
}

[[noreturn]] void fail(const std::string& detail) {
  throw FatalError("E803", "a kernel does not compile: " + detail,
                   "if a plugin's fragment is named above, correct it; else use --device cpu");
}

void check(nvrtcResult result) {
  if (result != NVRTC_SUCCESS) fail(nvrtcGetErrorString(result));
}

/// NVRTC asks for its second library by name alone, and so misses it in a folder that the loader
/// does not search, such as a pip package's. If this fails too, NVRTC's log says so.
void load_builtins() {
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  if (Dl_info nvrtc{}; dladdr(reinterpret_cast<void*>(&nvrtcVersion), &nvrtc) != 0) {
    const std::string name = fmt::format("libnvrtc-builtins.so.{}.{}", major, minor);
    dlopen(fs::path(nvrtc.dli_fname).replace_filename(name).c_str(), RTLD_LAZY | RTLD_LOCAL);
  }
}

/// The newest architecture that NVRTC knows and the card runs.
int nearest_known_architecture(int architecture) {
  int count = 0;
  check(nvrtcGetNumSupportedArchs(&count));
  std::vector<int> known(count);
  check(nvrtcGetSupportedArchs(known.data()));
  std::erase_if(known, [&](int candidate) { return candidate > architecture; });
  if (known.empty()) fail(fmt::format("NVRTC does not support sm_{}", architecture));
  return std::ranges::max(known);
}

template <class GetSize, class Get>
std::string fetch(nvrtcProgram program, GetSize get_size, Get get) {
  size_t size = 0;
  check(get_size(program, &size));
  std::string bytes(size, '\0');
  check(get(program, bytes.data()));
  return bytes;
}

/// An entry is its whole key, the digest of the code, and the code; so neither a clash of names
/// nor damage gives a wrong kernel.
std::optional<std::string> read_entry(const fs::path& file, const std::string& key) {
  std::ostringstream content;
  content << std::ifstream(file, std::ios::binary).rdbuf();
  const std::string entry = std::move(content).str();
  const size_t code_start = key.size() + digest({}).size();
  if (entry.size() <= code_start || !entry.starts_with(key)) return std::nullopt;
  std::string code = entry.substr(code_start);
  if (entry.compare(key.size(), code_start - key.size(), digest(code)) != 0) return std::nullopt;
  return code;
}

void write_entry(const fs::path& file, const std::string& key, const std::string& code) {
  std::error_code ignored;
  fs::create_directories(file.parent_path(), ignored);
  const fs::path temporary = fmt::format("{}.{}.tmp", file.string(), gettid());
  if ((std::ofstream(temporary, std::ios::binary) << key << digest(code) << code).flush()) {
    fs::rename(temporary, file, ignored);
  }
  fs::remove(temporary, ignored);
}

}  // namespace

std::string compile_kernel(const std::string& source, int architecture, Arithmetic arithmetic) {
  static std::once_flag builtins;
  std::call_once(builtins, load_builtins);
  nvrtcProgram program = nullptr;
  check(nvrtcCreateProgram(&program, source.c_str(), "fused.cu", 0, nullptr, nullptr));
  const std::unique_ptr<nvrtcProgram, decltype(&nvrtcDestroyProgram)> owner(&program,
                                                                            nvrtcDestroyProgram);
  const int known = nearest_known_architecture(architecture);
  const bool is_native = known == architecture;
  const std::string target = fmt::format("-arch={}_{}", is_native ? "sm" : "compute", known);
  std::vector<const char*> options = options_for(arithmetic);
  options.push_back(target.c_str());
  if (nvrtcCompileProgram(program, std::ssize(options), options.data()) != NVRTC_SUCCESS) {
    fail(fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog));
  }
  return is_native ? fetch(program, nvrtcGetCUBINSize, nvrtcGetCUBIN)
                   : fetch(program, nvrtcGetPTXSize, nvrtcGetPTX);
}

std::string compile_kernel_cached(const std::string& source, int architecture,
                                  const fs::path& folder, Arithmetic arithmetic) {
  if (folder.empty()) return compile_kernel(source, architecture, arithmetic);
  int major = 0;
  int minor = 0;
  check(nvrtcVersion(&major, &minor));
  const std::string key = fmt::format("NVRTC {}.{} sm_{} {}\n{}", major, minor, architecture,
                                      fmt::join(options_for(arithmetic), " "), source);
  const fs::path file = folder / digest(key);
  if (auto code = read_entry(file, key)) return *std::move(code);
  std::string code = compile_kernel(source, architecture, arithmetic);
  write_entry(file, key, code);
  return code;
}

fs::path kernel_cache_folder() {
  const auto variable = [](const char* name) {
    const char* value = std::getenv(name);
    return fs::path(value != nullptr ? value : "");
  };
  if (const fs::path own = variable("FRAMELANE_CACHE_DIR"); !own.empty()) return own / "kernels";
  if (const fs::path xdg = variable("XDG_CACHE_HOME"); !xdg.empty()) {
    return xdg / "framelane/kernels";
  }
  const fs::path home = variable("HOME");
  return home.empty() ? home : home / ".cache/framelane/kernels";
}

}  // namespace framelane::cuda
