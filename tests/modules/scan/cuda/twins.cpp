#include "twins.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "framelane/transfer.h"
#include "modules/scan/cpu/cpu_ops.h"
#include "modules/scan/cuda/device_ops.h"

namespace framelane::scan::testing {

Payload DeviceContext::allocate(Format format, MemoryType memory) {
  Payload payload = Payload::allocate(std::move(format), device().pool(memory));
  retain(payload.buffer);
  return payload;
}

void TwinTest::SetUp() {
  DeviceTest::SetUp();
  if (!IsSkipped()) start_afresh();
}

void TwinTest::start_afresh() {
  context_ = std::make_unique<DeviceContext>();
  cpu_ = make_cpu_ops();
  device_ = device::make_device_ops(test_device().launcher);
  device_->attach(*context_);
}

void TwinTest::for_seeds(int count, const std::function<void()>& trial) {
  for (int seed = 0; seed < count && !HasFailure(); ++seed) {
    SCOPED_TRACE(fmt::format("seed {}", seed));
    random_.seed(seed);
    start_afresh();
    trial();
  }
}

Size TwinTest::any_size() {
  return {pick(1, chance(0.2) ? 6 : 300), pick(1, chance(0.2) ? 6 : 140)};
}

Rect TwinTest::any_part(Size size) {
  const Point corner{pick(0, size.width - 1), pick(0, size.height - 1)};
  return {corner.x, corner.y, pick(corner.x, size.width - 1), pick(corner.y, size.height - 1)};
}

Twin TwinTest::paint(Size size, int channels, const Painter& painter) {
  constexpr int kMargin = 64;
  const int row_bytes = size.width * channels;
  const int stride = chance(0.5) ? (row_bytes + 63) / 64 * 64 : row_bytes + pick(0, 5);
  const int offset = kMargin + pick(0, 3);
  const TensorFormat bytes{ElementType::U8, {offset + stride * size.height + kMargin}};

  Twin twin{.host_bytes = Payload::allocate(bytes, host_pool())};
  std::ranges::generate(twin.host_bytes.bytes(), std::ref(random_));
  twin.host = {twin.host_bytes.bytes().data() + offset, stride, size.width, size.height, channels};
  for (int y = 0; painter && y < size.height; ++y) {
    for (int x = 0; x < size.width; ++x) {
      std::memcpy(twin.host.at(x, y), painter(x, y).level, channels);
    }
  }
  twin.device_bytes = copy_payload(twin.host_bytes, MemoryType::CudaDevice, *context_);
  twin.device = twin.host;
  twin.device.data = twin.device_bytes.bytes().data() + offset;
  return twin;
}

Twin TwinTest::random_twin(Size size, int channels) { return paint(size, channels, nullptr); }

void TwinTest::expect_equal(const Twin& twin) {
  SCOPED_TRACE(fmt::format("{}x{}x{} with stride {}, from element {}", twin.host.width,
                           twin.host.height, twin.host.channels, twin.host.stride,
                           twin.host.data - twin.host_bytes.bytes().data()));
  const Payload downloaded = copy_payload(twin.device_bytes, MemoryType::HostPinned, *context_);
  expect_equal(downloaded.bytes(), twin.host_bytes.bytes());
}

}  // namespace framelane::scan::testing
