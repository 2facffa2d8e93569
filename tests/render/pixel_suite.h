// The one suite for every graphics API, target and kind of memory. A test program links
// pixel_suite.cpp and reference.cpp, and says what to run it on:
//
//     INSTANTIATE_TEST_SUITE_P(Offscreen, PixelSuite, every_layout(make_my_rig), layout_name);
#pragma once

#include <gtest/gtest.h>

#include <functional>
#include <memory>

#include "reference.h"

namespace framelane::render::test {

/// A renderer and what surrounds it, such as a window. One is made for each test.
class Rig {
 public:
  virtual ~Rig() = default;

  virtual IVideoRenderer& renderer() = 0;
  /// A rig with a window resizes that too.
  virtual void resize(Size target) { renderer().resize(target); }
  /// Gives the frame in the memory under test. It must last until the next call.
  virtual VideoFrame place(const VideoFrame& host_frame) { return host_frame; }
};

/// Thrown by a RigFactory to skip the test.
struct Unavailable : std::runtime_error {
  using std::runtime_error::runtime_error;
};

using RigFactory = std::function<std::unique_ptr<Rig>(Size target)>;

struct SuiteCase {
  RigFactory make_rig;
  PixelLayout layout;
};

inline auto every_layout(const RigFactory& make_rig) {
  return testing::Values(SuiteCase{make_rig, PixelLayout::Rgba},
                         SuiteCase{make_rig, PixelLayout::Yuv420p},
                         SuiteCase{make_rig, PixelLayout::Nv12});
}

std::string layout_name(const testing::TestParamInfo<SuiteCase>& info);
void PrintTo(const SuiteCase& suite_case, std::ostream* out);

class PixelSuite : public testing::TestWithParam<SuiteCase> {
 protected:
  void SetUp() override;

  PixelLayout layout() const { return GetParam().layout; }
  IVideoRenderer& renderer() { return rig_->renderer(); }
  void resize(Size target);
  void render(const VideoFrame& frame) { renderer().render(rig_->place(frame)); }
  /// How the target differs from the reference's drawing of the frame.
  std::string compare(const VideoFrame& frame);
  std::string render_and_compare(const VideoFrame& frame);

  std::unique_ptr<Rig> rig_;
  Size target_{64, 48};
};

}  // namespace framelane::render::test
