#include "modules/scan/cuda/kernels.h"

#include <fmt/format.h>

#include "embedded/block.h"
#include "embedded/edge_probe.h"
#include "embedded/edge_scoring.h"
#include "embedded/measuring.h"
#include "embedded/noise_field.h"
#include "embedded/noise_passes.h"
#include "embedded/painting.h"
#include "embedded/patch.h"
#include "embedded/pixel.h"
#include "embedded/raster.h"
#include "embedded/sampling.h"
#include "embedded/warping.h"

namespace framelane::scan::device {
namespace {

/// Each comes after those that it needs, since NVRTC skips their includes.
constexpr std::string_view kHeaders[] = {
    embedded::pixel,     embedded::raster,       embedded::sampling,    embedded::edge_probe,
    embedded::block,     embedded::patch,        embedded::painting,    embedded::warping,
    embedded::measuring, embedded::edge_scoring, embedded::noise_field, embedded::noise_passes};

/// Three blocks to a multiprocessor leave a thread 80 registers, and so no kernel spills any.
constexpr std::string_view kEntryTemplate = R"(
namespace framelane::scan::device {{
extern "C" __global__ void __launch_bounds__(kThreads, 3)
    {entry}(const __grid_constant__ {type} arguments) {{
  static_assert(sizeof({type}) == {size}, "the host lays the arguments out in another way");
  Block block(arguments.blocks());
  arguments(block);
}}
}}
)";

struct Entry {
  std::string_view type;
  size_t size = 0;

  std::string name() const { return fmt::format("scan_{}", type); }
};

template <class... Kernels>
std::vector<Entry> entries_of(const std::variant<Kernels...>& /*list*/) {
  return {{Kernels::kName, sizeof(Kernels)}...};
}

}  // namespace

std::string program_source() {
  std::string source = fmt::to_string(fmt::join(kHeaders, "\n"));
  for (const Entry& entry : entries_of(Kernel())) {
    source += fmt::format(kEntryTemplate, fmt::arg("entry", entry.name()),
                          fmt::arg("type", entry.type), fmt::arg("size", entry.size));
  }
  return source;
}

std::vector<std::string> entry_names() {
  std::vector<std::string> names;
  for (const Entry& entry : entries_of(Kernel())) names.push_back(entry.name());
  return names;
}

}  // namespace framelane::scan::device
