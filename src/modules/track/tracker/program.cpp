#include "modules/track/tracker/program.h"

#include <fmt/core.h>

#include "embedded/arithmetic.h"
#include "embedded/association.h"
#include "embedded/auction.h"
#include "embedded/benefit.h"
#include "embedded/block.h"
#include "embedded/box_filter.h"
#include "embedded/boxes.h"
#include "embedded/detection.h"
#include "embedded/entry.h"
#include "embedded/float_bits.h"
#include "embedded/forecast.h"
#include "embedded/gpu_threads.h"
#include "embedded/intake.h"
#include "embedded/keypoint_filter.h"
#include "embedded/lives.h"
#include "embedded/memory.h"
#include "embedded/pixel.h"
#include "embedded/report.h"
#include "embedded/scene.h"
#include "embedded/settings.h"
#include "embedded/teams.h"
#include "fuse/header_text.h"
#include "modules/track/tracker/kernel/scene.h"

namespace framelane::track {
namespace {

/// With the settings and the list of pairs, 42 KiB is most of the shared memory that every GPU
/// gives a block unasked.
constexpr std::string_view kEntry = R"(
namespace framelane::track {{
extern "C" __global__ void __launch_bounds__({threads}, 1) {name}(const unsigned char* parameters) {{
  static_assert(sizeof(Settings) == {settings} && sizeof(Job) == {job},
                "the host lays the parameters out in another way");
  __shared__ __align__(16) unsigned char fast[42 * 1024];
  __shared__ Orders orders;
  track_batch(ParallelBlock<GpuThreads<{threads}>>(), int(blockIdx.x), parameters, orders,
              {{fast, sizeof fast}});
}}
}}
)";

}  // namespace

std::string program_source() {
  std::string source;
  for (const std::string_view header :
       {embedded::pixel,       embedded::detection,  embedded::boxes,
        embedded::float_bits,  embedded::teams,      embedded::block,
        embedded::gpu_threads, embedded::auction,    embedded::arithmetic,
        embedded::settings,    embedded::box_filter, embedded::keypoint_filter,
        embedded::memory,      embedded::scene,      embedded::intake,
        embedded::forecast,    embedded::benefit,    embedded::association,
        embedded::lives,       embedded::report,     embedded::entry}) {
    fuse::append_header(source, header);
  }
  return source + fmt::format(kEntry, fmt::arg("name", kKernelName), fmt::arg("threads", kThreads),
                              fmt::arg("settings", sizeof(Settings)), fmt::arg("job", sizeof(Job)));
}

}  // namespace framelane::track
