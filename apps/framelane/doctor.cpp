#include <fmt/core.h>
#include <unistd.h>

#include <cstdlib>
#include <filesystem>
#include <set>

#include "commands.h"
#include "core/family_index.h"
#include "core/shared_library.h"
#include "core/text.h"
#include "framelane/pipeline.h"
#include "framelane/version.h"
#include "modules/tensor/infer/ort/library.h"
#include "output.h"

namespace framelane::cli {
namespace {

std::string explain(const Error& error) {
  const std::string& fix = error.diagnostic().fix;
  return fix.empty() ? error.what() : fmt::format("{}; fix: {}", error.what(), fix);
}

/// Returns whether there is a GPU.
bool report_gpu() {
  try {
    print_line("GPU: " + open_cuda_device().name());
    return true;
  } catch (const Error& error) {
    print_line(fmt::format("GPU: none ({})", explain(error)));
    return false;
  }
}

void report_onnx_runtime() {
  try {
    const ort::Library& library = ort::library();
    print_line(fmt::format("ONNX Runtime: {} for {}{}the CPU ({})", library.version,
                           library.has_tensorrt ? "TensorRT, " : "",
                           library.has_cuda ? "CUDA and " : "", library.path));
  } catch (const Error& error) {
    print_line(fmt::format("ONNX Runtime: none ({})", explain(error)));
  }
}

std::vector<std::string_view> folders_in(const char* variable) {
  const char* list = std::getenv(variable);
  return split_list(list != nullptr ? list : "", ":");
}

void report_pdf_renderer() {
  for (const std::string_view folder : folders_in("PATH")) {
    const std::string program = fmt::format("{}/pdftoppm", folder);
    if (access(program.c_str(), X_OK) == 0) return print_line("PDF renderer: " + program);
  }
  print_line("PDF renderer: none (install poppler-utils for PDF pages that are not one scan)");
}

/// Draws one picture offscreen. One of Display's counts names the device.
void report_display() {
  std::string outcome;
  const auto hear = [&](const Diagnostic& heard) {
    if (heard.severity == Severity::Error) outcome = "none (" + explain(Error(heard)) + ")";
  };
  Pipeline pipeline(parse_line_pipeline("TestSignalGenerator width=64 height=64 maxFrames=1 ! "
                                        "Display offscreen=true"),
                    {.device = DeviceChoice::Cpu, .threads = 1, .on_diagnostic = hear});
  for (const Diagnostic& issue : pipeline.plan().issues) hear(issue);
  if (pipeline.plan().is_valid()) {
    constexpr std::string_view kPrefix = "drawn on ";
    const RunReport report = pipeline.run();
    for (const auto& [name, frames] : report.steps.back().named_counters) {
      if (name.starts_with(kPrefix)) outcome = "Vulkan on " + name.substr(kPrefix.size());
    }
  }
  const char* screen = std::getenv("DISPLAY");
  print_line(fmt::format("Display: {}; {}", outcome,
                         screen != nullptr ? fmt::format("windows go to {}", screen)
                                           : "DISPLAY is not set, so no window can open"));
}

/// Throws Error if the family does not load.
std::string try_family(const FamilyIndex& index, bool has_gpu) {
  if (!index.missing.empty()) return "not built. " + index.missing;
  std::string cuda_problem;
  for (const FamilyIndex::Entry& entry : index.modules) {
    const ModuleSchema* schema = Registry::shared().find(entry.name);
    if (!has_gpu || schema == nullptr || !schema->has_cuda || schema->role == Role::Transfer) {
      continue;
    }
    try {
      Registry::shared().cuda_factory(entry.name);
    } catch (const Error& error) {
      cuda_problem = "; its CUDA half does not load: " + explain(error);
    }
  }
  return fmt::format("ok, {}{}", count_of(index.modules.size(), "module"), cuda_problem);
}

/// Returns whether every family that was built loads.
bool report_families(const std::filesystem::path& folder, bool has_gpu) {
  constexpr std::string_view kSuffix = ".family.json";
  std::set<std::string> names;
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator(folder, ignored)) {
    const std::string name = entry.path().filename();
    if (name.ends_with(kSuffix)) names.insert(name);
  }
  print_line(fmt::format("Families in {}:{}", folder.string(), names.empty() ? " none" : ""));
  bool healthy = !names.empty();
  for (const std::string& name : names) {
    std::string state;
    try {
      state = try_family(read_family_index(folder / name), has_gpu);
    } catch (const MissingSystemLibrary& error) {
      state = "unavailable: " + explain(error);
    } catch (const Error& error) {
      state = "broken: " + explain(error);
      healthy = false;
    }
    print_line(fmt::format("  {:<10} {}", name.substr(0, name.size() - kSuffix.size()), state));
  }
  return healthy;
}

}  // namespace

ExitStatus doctor() {
  print_line(fmt::format("Version: {}\nCores: {}", version(), available_cores()));
  report_onnx_runtime();
  report_pdf_renderer();
  report_display();
  const bool has_gpu = report_gpu();
  bool healthy = report_families(Registry::family_folder(), has_gpu);
  for (const std::string_view folder : folders_in("FRAMELANE_PLUGIN_PATH")) {
    healthy &= report_families(folder, has_gpu);
  }
  return healthy ? ExitStatus::Done : ExitStatus::Failed;
}

}  // namespace framelane::cli
