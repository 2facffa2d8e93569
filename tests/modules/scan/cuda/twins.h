// Does each operation twice, on the CPU and on the device, so that a test can compare them.
#pragma once

#include <algorithm>
#include <functional>
#include <random>

#include "modules/scan/sheet/pixel_ops.h"
#include "support/recording_context.h"
#include "test_device.h"

namespace framelane::scan::testing {

/// Stands for the engine in one call into a device step.
class DeviceContext final : public framelane::testing::RecordingContext {
 public:
  ~DeviceContext() override { wait(); }

  Payload allocate(Format format, MemoryType memory) override;
  Device& device() override { return test_device().device; }
  DeviceStream& stream() override { return *stream_; }
  void retain(std::shared_ptr<const void> object) override { kept_.push_back(std::move(object)); }

  void wait() { stream_->record()->wait(); }

 private:
  std::unique_ptr<DeviceStream> stream_ = device().create_stream();
  std::vector<std::shared_ptr<const void>> kept_;
};

/// One picture in both memories, at any alignment and with random bytes around its rows.
struct Twin {
  Payload host_bytes;
  Payload device_bytes;
  Raster host;
  Raster device;
};

class TwinTest : public DeviceTest {
 protected:
  using Painter = std::function<Color(int x, int y)>;

  void SetUp() override;
  /// Runs `trial` with each of `count` seeds, until one fails.
  void for_seeds(int count, const std::function<void()>& trial);

  int pick(int least, int most) { return std::uniform_int_distribution(least, most)(random_); }
  float pick_real(float least, float most) {
    return std::uniform_real_distribution(least, most)(random_);
  }
  bool chance(double probability) { return std::bernoulli_distribution(probability)(random_); }
  int any_channels() { return chance(0.5) ? 1 : 3; }
  Color any_color() { return {{Byte(random_()), Byte(random_()), Byte(random_())}}; }
  /// Often smaller than a patch, and often larger than a block.
  Size any_size();
  Rect any_part(Size size);

  Twin paint(Size size, int channels, const Painter& painter);
  Twin random_twin(Size size, int channels);

  /// Waits for the device, and compares every byte, those around the rows too.
  void expect_equal(const Twin& twin);
  template <class T>
  void expect_equal(std::span<T> on_device, std::span<T> on_cpu) {
    context_->wait();
    ASSERT_EQ(on_device.size(), on_cpu.size());
    const auto [got, wanted] = std::ranges::mismatch(on_device, on_cpu);
    if (got == on_device.end()) return;
    ADD_FAILURE() << "element " << got - on_device.begin() << " is " << +*got << " on the device, "
                  << +*wanted << " on the CPU";
  }

  std::unique_ptr<DeviceContext> context_;
  std::unique_ptr<PixelOps> cpu_;
  std::unique_ptr<PixelOps> device_;

 private:
  void start_afresh();

  std::mt19937 random_;
};

}  // namespace framelane::scan::testing
