// framelane-profile-cudnn launches|tunings MODEL...
// Times the cuDNN engine on a GPU, at batches of 1 and 16: each launch, or the whole network under
// each Tuning. Open sides are 512.
#include <fmt/format.h>

#include "twins.h"

namespace framelane::cudnn {
namespace {

constexpr int64_t kOpenSide = 512;

void time_launches(const Program& program, int frames) {
  Twins twins(program, frames, frames);
  fmt::print("{:8.1f} us  the whole network\n", twins.time(4) * 1e6);
  for (size_t position = 0; position < program.launches.size(); ++position) {
    const Operation& operation = twins.engine.operations(frames)[position];
    const double seconds =
        time_in_graph(twins.stream(), 8, [&] { operation(twins.batch.on_device, twins.stream()); });
    fmt::print("{:8.1f} us  {}\n", seconds * 1e6, describe(program.launches[position]));
  }
}

void time_tunings(const Program& program, int frames) {
  for (const Tuning& tuning :
       {Tuning{}, Tuning{.overlaps = false}, Tuning{.candidates = 8},
        Tuning{.threads_per_multiprocessor = 128}, Tuning{.threads_per_multiprocessor = 2048}}) {
    Twins twins(program, frames, frames, tuning);
    fmt::print("{:8.1f} us  {} candidates, overlaps {}, {} threads; prepared in {:.2f} s\n",
               twins.time(8) * 1e6, tuning.candidates, tuning.overlaps,
               tuning.threads_per_multiprocessor, twins.seconds_to_prepare);
  }
}

void profile(const std::vector<std::string>& arguments) {
  if (arguments.size() < 2 || (arguments[0] != "launches" && arguments[0] != "tunings")) {
    throw std::runtime_error("usage: framelane-profile-cudnn launches|tunings MODEL...");
  }
  const auto time = arguments[0] == "launches" ? time_launches : time_tunings;
  for (const std::string& model : std::span(arguments).subspan(1)) {
    const Program program = make_program(load_network(model, kOpenSide));
    for (const int frames : {1, 16}) {
      fmt::print("== {} at batch {}\n", model, frames);
      time(program, frames);
    }
  }
}

}  // namespace
}  // namespace framelane::cudnn

int main(int argc, char** argv) {
  try {
    framelane::cudnn::profile({argv + 1, argv + argc});
    return 0;
  } catch (const framelane::cudnn::Unsupported& lack) {
    fmt::print(stderr, "the engine lacks {}\n", lack.what());
  } catch (const std::exception& error) {
    fmt::print(stderr, "{}\n", error.what());
  }
  return 2;
}
