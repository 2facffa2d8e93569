// The device that the suites run on. Each test program links one definition of it.
#pragma once

#include <gtest/gtest.h>

#include "framelane/registry.h"
#include "modules/scan/cuda/kernels.h"

namespace framelane::scan::testing {

struct TestDevice {
  Device& device;
  device::Launcher launcher;
};

/// Lives as long as the process. Throws Error if this machine has no such device.
const TestDevice& test_device();

/// Makes ScanClean's CUDA implementation in `registry` one that runs on test_device().
void use_test_device(Registry& registry);

class DeviceTest : public ::testing::Test {
 protected:
  void SetUp() override {
    try {
      test_device();
    } catch (const FatalError&) {
      throw;
    } catch (const Error& error) {
      GTEST_SKIP() << "no GPU: " << error.what();
    }
  }
};

}  // namespace framelane::scan::testing
