#include "modules/vision/draw/cuda/program.h"

#include <fmt/format.h>

#include "embedded/canvas.h"
#include "embedded/detection.h"
#include "embedded/job.h"
#include "embedded/lettering.h"
#include "embedded/pixel.h"
#include "embedded/primitive.h"
#include "embedded/scene.h"
#include "embedded/tiles.h"
#include "embedded/trail.h"
#include "modules/vision/draw/kernel/job.h"

namespace framelane::draw {

std::string program_source() {
  // Each comes after those that it needs, since NVRTC skips their includes.
  constexpr std::string_view kHeaders[] = {
      embedded::pixel,  embedded::detection, embedded::primitive,
      embedded::canvas, embedded::lettering, embedded::trail,
      embedded::scene,  embedded::tiles,     embedded::job};
  return fmt::format(
      "{}\nstatic_assert(sizeof(framelane::draw::Job) == {} && "
      "sizeof(framelane::draw::Primitive) == {}, \"the host lays them out in another way\");\n",
      fmt::join(kHeaders, "\n"), sizeof(Job), sizeof(Primitive));
}

}  // namespace framelane::draw
