#include "modules/overlay/cuda/program.h"

#include <fmt/core.h>

#include "embedded/blocks.h"
#include "embedded/canvas.h"
#include "embedded/census.h"
#include "embedded/figures.h"
#include "embedded/levels.h"
#include "embedded/pixel.h"
#include "embedded/primitive.h"
#include "embedded/stamp.h"
#include "embedded/tiles.h"
#include "modules/overlay/kernel/blocks.h"

namespace framelane::overlay {

std::string program_source() {
  std::string source;
  // Each comes after those that it needs, since NVRTC skips their includes.
  for (const std::string_view header :
       {embedded::pixel, embedded::primitive, embedded::canvas, embedded::tiles, embedded::levels,
        embedded::census, embedded::figures, embedded::stamp, embedded::blocks}) {
    source += header;
  }
  return source +
         fmt::format(
             "namespace framelane::overlay {{ static_assert(sizeof(FiguresJob) == {} && "
             "sizeof(Stamp) == {} && sizeof(CensusJob) == {} && sizeof(draw::Primitive) == {}, "
             "\"the host lays them out in another way\"); }}\n",
             sizeof(FiguresJob), sizeof(Stamp), sizeof(CensusJob), sizeof(draw::Primitive));
}

}  // namespace framelane::overlay
