#include "plan/islands.h"

#include <algorithm>

#include "core/disjoint_sets.h"
#include "plan/pin_memory.h"

namespace framelane::planner {
namespace {

constexpr double kCopyMicrosecondsPerMegapixel = 120;
constexpr double kGpuStepMicroseconds = 10;
constexpr double kAssumedMegapixels = 1920 * 1080 / 1e6;

double megapixels(const Facts& facts) {
  return facts.width > 0 ? facts.width * (facts.height / 1e6) : kAssumedMegapixels;
}

struct Terminal {
  size_t node;
  const Pin* pin;
};

/// An output and the inputs that read its frames, looking through steps that take any memory.
/// Its frames cross the bus once if the terminals are not all on one side.
struct Net {
  std::vector<Terminal> terminals;
  bool is_raw = false;
  double copy_time = 0;
};

std::vector<Net> find_nets(const Draft& draft) {
  std::vector<Net> nets;
  std::map<Port, size_t> net_of;
  for (size_t index = 0; index < draft.nodes.size(); ++index) {
    const Node& node = draft.nodes[index];
    std::optional<size_t> first_input;
    for (size_t pin = 0; pin < node.inputs.size(); ++pin) {
      if (!node.inputs[pin]) continue;
      const size_t net = net_of.at(*node.inputs[pin]);
      if (!first_input) first_input = net;
      const Pin& input = node.pins.inputs[pin];
      if (input.memory != PinMemory::Any) nets[net].terminals.push_back({index, &input});
    }
    for (size_t pin = 0; pin < node.pins.outputs.size(); ++pin) {
      const Port port{index, static_cast<int>(pin)};
      const Pin& output = node.pins.outputs[pin];
      if (output.memory == PinMemory::Any && first_input) {
        net_of[port] = *first_input;
        continue;
      }
      const KindSet kinds = draft.flow(port).kinds;
      const bool is_raw = kinds.contains(FrameKind::Image) || kinds.contains(FrameKind::Tensor);
      const double bulk = is_raw ? kCopyMicrosecondsPerMegapixel * megapixels(node.leaving) : 0;
      net_of[port] = nets.size();
      nets.push_back({{{index, &output}}, is_raw, kGpuStepMicroseconds + bulk});
    }
  }
  return nets;
}

/// An inserted conversion that only some of the possible formats need, so most frames pass it by.
bool is_precaution(const Node& node, const Draft& draft) {
  return node.module.inserted && node.schema().role == Role::Converter &&
         !(draft.flow(*node.inputs[0]).formats & node.flows[0].formats).empty();
}

void add_work(Island& island, const Draft& draft, int threads) {
  island.frame_count = 0;
  for (const size_t index : island.nodes) {
    const Node& node = draft.nodes[index];
    const auto count = node.arriving.frame_count;
    island.frame_count =
        count && island.frame_count ? std::max(count, island.frame_count) : std::nullopt;
    if (is_precaution(node, draft)) continue;
    island.cpu_time += node.schema().cost.cpu * megapixels(node.arriving);
    island.cuda_time += node.schema().cost.cuda * megapixels(node.arriving) + kGpuStepMicroseconds;
  }
  const uint64_t most = std::max(threads, 1);
  island.threads = std::clamp<uint64_t>(island.frame_count.value_or(most), 1, most);
  island.cpu_time /= island.threads;
}

void add_shore(Island& island, const Net& net, const Draft& draft,
               const std::vector<bool>& flexible) {
  bool on_gpu = false;
  bool on_host = false;
  for (const auto [index, pin] : net.terminals) {
    if (flexible[index] && pin->memory == PinMemory::OfDevice) continue;
    const Node& node = draft.nodes[index];
    island.borders_dmabuf |= pin->memory == PinMemory::DmaBuf;
    if (memory_of(*pin, node.device) == MemoryType::CudaDevice) {
      on_gpu = true;
    } else {
      on_host = true;
      const bool chosen = node.pinned == DeviceKind::Cpu || node.schema().role == Role::Transfer;
      island.borders_pinned_host |= net.is_raw && chosen;
    }
  }
  if (on_gpu) island.cpu_time += net.copy_time;
  if (on_host) island.cuda_time += net.copy_time;
  island.borders_gpu |= net.is_raw && on_gpu;
  island.borders_host |= net.is_raw && on_host;
}

}  // namespace

std::vector<Island> find_islands(const Draft& draft, const std::vector<bool>& flexible,
                                 int threads) {
  const std::vector<Net> nets = find_nets(draft);
  DisjointSets sets(draft.nodes.size());
  std::vector<std::optional<size_t>> member_on(nets.size());
  for (size_t net = 0; net < nets.size(); ++net) {
    for (const auto [index, pin] : nets[net].terminals) {
      if (!flexible[index] || pin->memory != PinMemory::OfDevice) continue;
      if (member_on[net]) sets.join(index, *member_on[net]);
      member_on[net] = index;
    }
  }

  std::map<size_t, Island> by_root;
  for (size_t index = 0; index < draft.nodes.size(); ++index) {
    if (flexible[index]) by_root[sets.root(index)].nodes.push_back(index);
  }
  for (auto& [root, island] : by_root) add_work(island, draft, threads);
  for (size_t net = 0; net < nets.size(); ++net) {
    if (member_on[net]) add_shore(by_root[sets.root(*member_on[net])], nets[net], draft, flexible);
  }

  std::vector<Island> islands;
  islands.reserve(by_root.size());
  for (auto& [root, island] : by_root) islands.push_back(std::move(island));
  return islands;
}

}  // namespace framelane::planner
