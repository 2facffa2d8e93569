#include "core/shared_library.h"

#include <dlfcn.h>
#include <fmt/core.h>

#include <string_view>

namespace framelane {
namespace {

struct SystemLibrary {
  std::string_view prefix;  ///< Of its file's name.
  std::string_view name;
  std::string_view fix;
};

constexpr std::string_view kFfmpegFix =
    "Install FFmpeg (apt-get install ffmpeg). If the system has another release of it, build "
    "Framelane from source.";
constexpr std::string_view kCudaFix =
    "Install the CUDA toolkit of that major version, and add its lib64 folder to LD_LIBRARY_PATH; "
    "or, for the wheel, run pip install 'framelane[cuda]'.";

constexpr SystemLibrary kSystemLibraries[] = {
    {"libav", "FFmpeg's", kFfmpegFix},
    {"libsw", "FFmpeg's", kFfmpegFix},
    {"libcudart.", "CUDA's", kCudaFix},
    {"libnvrtc.", "CUDA's", kCudaFix},
    {"libnvjpeg.", "CUDA's", kCudaFix},
    {"libasound.", "ALSA's", "Install it (apt-get install libasound2)."},
    {"libvulkan.", "Vulkan's", "Install it and a driver (apt-get install mesa-vulkan-drivers)."},
    {"libX11.", "X11's", "Install it (apt-get install libx11-6)."},
    {"libglfw.", "GLFW's", "Install it (apt-get install libglfw3)."},
    {"libgomp.", "OpenMP's", "Install it (apt-get install libgomp1)."},
};

/// `problem` is the loader's, which starts with the name of a file that it could not find.
[[noreturn]] void fail_to_load(const std::string& problem) {
  const std::string file = problem.substr(0, problem.find(": cannot open shared object file"));
  for (const SystemLibrary& known : kSystemLibraries) {
    if (file != problem && file.starts_with(known.prefix)) {
      throw MissingSystemLibrary("E102", fmt::format("{} {} is not installed", known.name, file),
                                 std::string(known.fix));
    }
  }
  throw Error("E102", problem, "install the library that is named, or rebuild Framelane");
}

}  // namespace

void* load_symbol(const std::filesystem::path& library, const char* symbol) {
  void* handle = dlopen(library.c_str(), RTLD_LAZY | RTLD_LOCAL);
  void* address = handle != nullptr ? dlsym(handle, symbol) : nullptr;
  if (address == nullptr) {
    const char* problem = dlerror();
    fail_to_load(problem != nullptr ? problem : "cannot load " + library.string());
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
