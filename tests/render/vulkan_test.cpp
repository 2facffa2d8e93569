#include <gmock/gmock.h>

#include "render/frame_shape.h"
#include "validated_renderer.h"

namespace framelane::render::test {
namespace {

using testing::HasSubstr;
using testing::ThrowsMessage;

class OffscreenRig : public Rig {
 public:
  explicit OffscreenRig(Size target) : renderer_(make_validated_renderer({.target = target})) {}

  IVideoRenderer& renderer() override { return *renderer_; }

 private:
  std::unique_ptr<IVideoRenderer> renderer_;
};

std::unique_ptr<Rig> make_rig(Size target) { return std::make_unique<OffscreenRig>(target); }

INSTANTIATE_TEST_SUITE_P(VulkanOffscreen, PixelSuite, every_layout(make_rig), layout_name);

TEST(Vulkan, MakesNoBackendUntilItIsUsed) {
  const auto renderer = make_validated_renderer({.target = {8, 8}});
  EXPECT_EQ(renderer->statistics().allocations, 1U);
  renderer->render(Picture(PixelLayout::Yuv420p, {8, 8}).frame);
  EXPECT_EQ(renderer->statistics().backend, "YUV420PUploadBackend");
}

TEST(Vulkan, SaysWhyItCannotDrawFromCudaMemory) {
  const auto renderer = make_validated_renderer({.target = {8, 8}});
  Picture picture(PixelLayout::Nv12, {8, 8});
  picture.frame.memory = Memory::Cuda;
  EXPECT_FALSE(renderer->supports(PixelLayout::Nv12, Memory::Cuda));
  EXPECT_THAT([&] { renderer->render(picture.frame); },
              ThrowsMessage<RenderError>(HasSubstr("with_cuda")));
}

TEST(Vulkan, DrawsHostFramesWhetherOrNotCudaIsThere) {
  const auto renderer = make_validated_renderer({.target = {8, 8}, .with_cuda = true});
  const Picture picture(PixelLayout::Nv12, {8, 8});
  renderer->render(picture.frame);
  EXPECT_EQ(difference(renderer->screenshot(), draw_reference(picture.frame, {8, 8})), "");
}

TEST(Vulkan, DrawsTheLongestFrames) {
  const auto renderer = make_validated_renderer({.target = {64, 64}});
  for (const Size size : {Size{kMaxSide, 2}, {2, kMaxSide}}) {
    const Picture picture(PixelLayout::Yuv420p, size);
    renderer->render(picture.frame);
    EXPECT_EQ(difference(renderer->screenshot(), draw_reference(picture.frame, {64, 64})), "");
  }
}

}  // namespace
}  // namespace framelane::render::test
