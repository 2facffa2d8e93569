#include "modules/tensor/cudnn/plan/program.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>

namespace framelane::cudnn {

std::vector<const View*> Launch::sources() const {
  std::vector<const View*> views{&input};
  if (weights) views.push_back(&*weights);
  for (const Step& step : steps) {
    if (step.operand) views.push_back(&*step.operand);
  }
  return views;
}

bool Program::is_packed(const View& view, int axis) const {
  if (storage(view).home != Home::Arena || storage(view).is_float) return false;
  for (int other = 0; other < view.rank(); ++other) {
    const int64_t stride = view.strides[other];
    if (view.shape[other] > 1 && (other == axis ? stride != 1 : stride % kLanes != 0)) return false;
  }
  return view.offset % kLanes == 0;
}

std::optional<int64_t> Program::pitch(const View& view, int axis) const {
  if (!is_packed(view, axis)) return std::nullopt;
  const int64_t runs = onnx::element_count(view.shape) / view.shape[axis];
  const int64_t distance = storage(view).elements / runs;
  int64_t expected = distance;
  for (int other = view.rank() - 1; other >= 0; --other) {
    if (other == axis || view.shape[other] == 1) continue;
    if (view.strides[other] != expected) return std::nullopt;
    expected *= view.shape[other];
  }
  return expected == storage(view).elements ? std::optional(distance) : std::nullopt;
}

void place_buffers(Program& program) {
  struct Life {
    Storage* buffer = nullptr;
    size_t first = 0;
    size_t last = 0;
  };
  std::vector<Life> lives(program.buffers.size());
  for (size_t time = 0; time < program.launches.size(); ++time) {
    const Launch& launch = program.launches[time];
    Life& written = lives[launch.output.buffer];
    if (written.buffer == nullptr) written = {&program.buffers[launch.output.buffer], time};
    written.last = time;
    for (const View* source : launch.sources()) lives[source->buffer].last = time;
  }
  std::erase_if(lives, [](const Life& life) {
    return life.buffer == nullptr || life.buffer->home != Home::Arena;
  });
  std::ranges::stable_sort(lives, std::greater(),
                           [](const Life& life) { return life.buffer->bytes(); });

  const auto start_of = [](const Life& life) { return life.buffer->position; };
  std::vector<Life> placed;  // By position.
  for (const Life& life : lives) {
    const int64_t size = round_up(life.buffer->bytes(), MemoryPool::kAlignment);
    int64_t start = 0;
    for (const Life& other : placed) {
      if (other.last < life.first || other.first > life.last) continue;
      if (start_of(other) >= start + size) break;
      start = std::max(start,
                       round_up(start_of(other) + other.buffer->bytes(), MemoryPool::kAlignment));
    }
    life.buffer->position = start;
    placed.insert(std::ranges::upper_bound(placed, start, {}, start_of), life);
    program.arena_bytes = std::max(program.arena_bytes, start + size);
  }
}

Program make_program(const infer::Network& network) {
  Program program = lower(network);
  fuse(program);
  place_buffers(program);
  return program;
}

std::string describe(const Launch& launch) {
  constexpr std::array kHeads{"map",      "log-sum-exp",  "depthwise",
                              "max-pool", "average-pool", "average-pool",
                              "nearest",  "linear",       "patches"};
  const char* what = launch.kind == Kind::Pass      ? kHeads.at(static_cast<size_t>(launch.head))
                     : launch.kind == Kind::Product ? "product"
                                                    : "convolution";
  return fmt::format("{}+{} {} to {}", what, launch.steps.size(),
                     onnx::to_string(launch.input.shape), onnx::to_string(launch.output.shape));
}

}  // namespace framelane::cudnn

std::string framelane::infer::lacked_by_cudnn(const Network& network) {
  try {
    cudnn::lower(network);
    return {};
  } catch (const cudnn::Unsupported& lack) {
    return lack.what();
  }
}
