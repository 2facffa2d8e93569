// Runs the kernels' own source on the simulated device's threads, in a scrambled order.

#include <algorithm>
#include <numeric>
#include <random>
#include <tuple>

#include "modules/scan/cuda/device_ops.h"
#include "modules/scan/sheet/clean_stages.h"
#include "run/simulated_device.h"
#include "test_device.h"

namespace framelane::scan::testing {
namespace {

using framelane::testing::SimulatedDevice;
using namespace device;

// One that is missing here crashes the test, since the host cannot read device memory.
auto addresses(Fill& k) { return std::tie(k.target.data); }
auto addresses(Copy& k) { return std::tie(k.target.data, k.source.data); }
auto addresses(Threshold& k) { return std::tie(k.target.data, k.source.data); }
auto addresses(Reorient& k) { return std::tie(k.target.data, k.origin); }
auto addresses(WhitenCells& k) {
  return std::tie(k.target.data, k.cell_of_column, k.cell_of_row, k.chosen);
}
auto addresses(WhitenMarked& k) { return std::tie(k.target.data, k.marks); }
auto addresses(Resample& k) { return std::tie(k.target.data, k.source.pixels.data); }
auto addresses(Tally& k) { return std::tie(k.source.data, k.cell_of_column, k.bands, k.sums); }
auto addresses(MarkPixels& k) { return std::tie(k.source.data, k.marks); }
auto addresses(ScoreEdges& k) { return std::tie(k.sheet.data, k.probes, k.scores); }
auto addresses(NoiseKernel& k) {
  return std::tie(k.pixels.data, k.dark, k.suspects, k.claims, k.reach, k.due);
}

template <class Arguments>
Arguments with_real_addresses(Arguments kernel, const SimulatedDevice& simulator) {
  const auto resolve = [&]<class T>(T*& address) {
    address = reinterpret_cast<T*>(simulator.resolve(reinterpret_cast<const uint8_t*>(address)));
  };
  std::apply([&](auto&... address) { (resolve(address), ...); }, addresses(kernel));
  return kernel;
}

template <class Arguments>
void run_blocks(const Arguments& kernel, Size blocks) {
  thread_local std::mt19937 random;
  std::vector<int> order(size_t{1} * blocks.width * blocks.height);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::shuffle(order, random);
  for (const int index : order) {
    Block block({index % blocks.width, index / blocks.width}, random());
    kernel(block);
  }
}

}  // namespace

const TestDevice& test_device() {
  static auto& simulator = *new SimulatedDevice(1);
  static const TestDevice simulated{
      simulator, [](DeviceStream& stream, const Kernel& kernel, Size blocks) {
        if (std::min(blocks.width, blocks.height) < 1) throw FatalError("E802", "an empty launch");
        SimulatedDevice::launch(stream, [kernel, blocks] {
          std::visit(
              [&](const auto& own) { run_blocks(with_real_addresses(own, simulator), blocks); },
              kernel);
        });
      }};
  return simulated;
}

void use_test_device(Registry& registry) {
  const StepFactory simulated = [](const StepSetup& setup) {
    return make_clean_stages(setup, [] { return make_device_ops(test_device().launcher); });
  };
  // The installed half loads at the first request, if it was built, and must not come last.
  registry.add_cuda("ScanClean", simulated);
  registry.cuda_factory("ScanClean");
  registry.add_cuda("ScanClean", simulated);
}

}  // namespace framelane::scan::testing
