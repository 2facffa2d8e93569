#include "fuse/generate.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "embedded/float_bits.h"
#include "embedded/layouts.h"
#include "embedded/pixel.h"
#include "embedded/samples.h"
#include "embedded/tiles.h"
#include "fuse/header_text.h"
#include "fuse/kernel/tiles.h"

namespace framelane::fuse {
namespace {

constexpr size_t kFieldAlignment = 16;

constexpr std::string_view kTemplate = R"(
namespace framelane::kernel {{
struct Generated {{
  struct Job {{
    JobHeader header;
{fields}  }};
  static_assert(sizeof(Job) == {job_size}, "a fragment's arguments are not of its type");
  static constexpr int kUnroll = {unroll};
  static constexpr bool kHasStencil = {has_stencil};
{stencil}
  static FL_FN auto source(const Job& job) {{
    const Loaded<{input}> stage0{{job.header.input}};
{before}    return stage{last_stage};
  }}

  static FL_FN Pixel finish(const Job& job, Pixel p) {{
{after}    return p;
  }}

  static FL_FN void store(const Job& job, int x, int y, const Block& block) {{
    {output}store(job.header.output, x, y, block);
  }}
}};
}}

#ifdef __CUDACC__
extern "C" __global__ void __launch_bounds__(framelane::kernel::kThreads)
{kernel}(const framelane::kernel::Generated::Job* __restrict__ jobs) {{
  framelane::kernel::run_kernel<framelane::kernel::Generated>(jobs);
}}
#endif
)";

constexpr std::string_view kStencilTemplate = R"(  using Stencil = {type};
  static_assert(Stencil::kRadius == {radius}, "a stencil's radius is not the one it declared");
  static constexpr int kChannels = {channels};
  static FL_FN const Stencil& stencil(const Job& job) {{ return job.fragment{number}; }}
)";

std::string definitions(const Recipe& recipe) {
  std::vector<std::string_view> headers{embedded::pixel, embedded::float_bits, embedded::samples,
                                        embedded::layouts, embedded::tiles};
  for (const Fragment& fragment : recipe.fragments) {
    if (std::ranges::count(headers, fragment.source) == 0) headers.push_back(fragment.source);
  }
  if (recipe.store) {
    headers.insert(headers.end(), recipe.store->sources.begin(), recipe.store->sources.end());
  }
  std::string source;
  for (const std::string_view header : headers) append_header(source, header);
  return source;
}

/// A Job's declaration and its bytes, built side by side so that they agree.
struct JobLayout {
  std::string fields;
  std::vector<uint8_t> bytes = std::vector<uint8_t>(sizeof(kernel::JobHeader));

  void add(std::string_view type, const std::string& name, const void* value, size_t size) {
    fields += fmt::format("    alignas({}) {} {};\n", kFieldAlignment, type, name);
    pad();
    const auto* first = static_cast<const uint8_t*>(value);
    bytes.insert(bytes.end(), first, first + size);
    if (size == 0) bytes.push_back(0);  // An empty struct still takes a byte.
  }

  void pad() {
    bytes.resize((bytes.size() + kFieldAlignment - 1) / kFieldAlignment * kFieldAlignment);
  }
};

}  // namespace

Kernel generate_kernel(const Recipe& recipe) {
  JobLayout job;
  std::string before;
  std::string stencil;
  std::string after;
  size_t stages = 0;
  int radius = 0;
  for (size_t number = 0; number < recipe.fragments.size(); ++number) {
    const Fragment& fragment = recipe.fragments[number];
    job.add(fragment.type, fmt::format("fragment{}", number), fragment.arguments.data(),
            fragment.arguments.size());
    if (!stencil.empty()) {
      after += fmt::format("    p = job.fragment{}(p);\n", number);
    } else if (fragment.kind == FragmentKind::Stencil) {
      radius = fragment.radius;
      if (radius < 0 || radius > kMaxStencilRadius) {
        throw std::logic_error(fragment.type + " is wider than kMaxStencilRadius");
      }
      stencil =
          fmt::format(kStencilTemplate, fmt::arg("type", fragment.type), fmt::arg("radius", radius),
                      fmt::arg("number", number), fmt::arg("channels", recipe.stencil_channels));
    } else {
      const bool gathers = fragment.kind == FragmentKind::Gather;
      const kernel::Size size{fragment.width, fragment.height};
      if (gathers) job.add("Size", fmt::format("size{}", number), &size, sizeof size);
      before += fmt::format(
          "    const After{0}<decltype(stage{1}), {2}> stage{3}{{stage{1}, job.fragment{1}{4}}};\n",
          gathers ? "Gather" : "Point", number, fragment.type, ++stages,
          gathers ? fmt::format(", job.size{}", number) : "");
    }
  }
  if (const auto& store = recipe.store) {
    job.add(store->type, "sink", store->arguments.data(), store->arguments.size());
  }
  if (!job.fields.empty()) job.pad();

  std::string source = definitions(recipe);
  source += fmt::format(
      kTemplate, fmt::arg("kernel", kKernelName), fmt::arg("fields", job.fields),
      fmt::arg("job_size", job.bytes.size()), fmt::arg("input", recipe.input.layout),
      fmt::arg("output", recipe.store ? "job.sink." : recipe.output.layout + "::"),
      fmt::arg("unroll", recipe.unrolled ? kernel::kBandRows : 1),
      fmt::arg("has_stencil", !stencil.empty()), fmt::arg("stencil", stencil),
      fmt::arg("before", before), fmt::arg("last_stage", stages), fmt::arg("after", after));
  return {std::move(source), recipe.input, recipe.output, kernel::tile_width(radius),
          std::move(job.bytes)};
}

}  // namespace framelane::fuse
