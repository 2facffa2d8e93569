// The pixel suite on the GPU, from device memory and from the host. It needs no validation layers
// and no display. With FRAMELANE_RENDER_RATES=1 it also prints rough rates for 4K frames.
#include <cuda_runtime_api.h>

#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include "pixel_suite.h"
#include "render/upload_ring.h"
#include "render/vulkan/vulkan_options.h"

namespace framelane::render::test {
namespace {

constexpr Size k4K{3840, 2160};
constexpr PixelLayout kLayouts[] = {PixelLayout::Rgba, PixelLayout::Yuv420p, PixelLayout::Nv12};

void check(cudaError_t status, const char* call) {
  if (status != cudaSuccess) throw RenderError(std::string(call) + ": " + cudaGetErrorName(status));
}

bool has_gpu() {
  int count = 0;
  return cudaGetDeviceCount(&count) == cudaSuccess && count > 0;
}

class GpuRig : public Rig {
 public:
  GpuRig(Size target, Memory memory) : memory_(memory) {
    if (!has_gpu()) throw Unavailable("there is no CUDA device");
    // Never destroyed, so that the Vulkan driver is not loaded anew for each test.
    [[maybe_unused]] static const auto* const keeper = make_vulkan_renderer({}).release();
    check(cudaStreamCreateWithFlags(&stream_, cudaStreamNonBlocking), "cudaStreamCreateWithFlags");
    renderer_ = make_vulkan_renderer({.target = target, .with_cuda = true});
  }

  ~GpuRig() override {
    renderer_.reset();
    for (void* plane : planes_) cudaFree(plane);
    cudaStreamDestroy(stream_);
  }

  IVideoRenderer& renderer() override { return *renderer_; }
  cudaStream_t stream() const { return stream_; }

  /// Each frame overwrites the last on the same stream, as it would in a pool.
  VideoFrame place(const VideoFrame& host_frame) override {
    VideoFrame frame = host_frame;
    if (memory_ == Memory::Host) return frame;
    frame.memory = Memory::Cuda;
    frame.cuda_stream = stream_;
    for (int index = 0; index < plane_count(frame.layout); ++index) {
      FramePlane& plane = frame.planes[index];
      const PlaneShape shape = plane_shape(frame.layout, frame.size, index);
      const size_t bytes = plane.stride * (shape.size.height - 1) + shape.row_bytes();
      if (bytes > capacities_[index]) {
        check(cudaStreamSynchronize(stream_), "cudaStreamSynchronize");
        check(cudaFree(planes_[index]), "cudaFree");
        check(cudaMalloc(&planes_[index], bytes), "cudaMalloc");
        capacities_[index] = bytes;
      }
      check(cudaMemcpyAsync(planes_[index], plane.data, bytes, cudaMemcpyHostToDevice, stream_),
            "cudaMemcpyAsync");
      plane.data = static_cast<uint8_t*>(planes_[index]);
    }
    return frame;
  }

 private:
  Memory memory_;
  cudaStream_t stream_ = nullptr;
  std::array<void*, 3> planes_{};
  std::array<size_t, 3> capacities_{};
  std::unique_ptr<IVideoRenderer> renderer_;
};

RigFactory from(Memory memory) {
  return [memory](Size target) { return std::make_unique<GpuRig>(target, memory); };
}

INSTANTIATE_TEST_SUITE_P(FromCuda, PixelSuite, every_layout(from(Memory::Cuda)), layout_name);
INSTANTIATE_TEST_SUITE_P(FromHost, PixelSuite, every_layout(from(Memory::Host)), layout_name);

class CudaRender : public testing::Test {
 protected:
  void SetUp() override {
    if (!has_gpu()) GTEST_SKIP() << "there is no CUDA device";
  }
};

TEST_F(CudaRender, WaitsForTheFramesStream) {
  constexpr Size kSize{64, 48};
  GpuRig rig(kSize, Memory::Cuda);
  for (const PixelLayout layout : kLayouts) {
    const Picture earlier(layout, kSize, 1), late(layout, kSize, 2);
    for (size_t slot = 0; slot < kRingSlots; ++slot)
      rig.renderer().render(rig.place(earlier.frame));
    const VideoFrame frame = rig.place(late.frame);
    const auto dawdle = [](void*) { std::this_thread::sleep_for(std::chrono::milliseconds(50)); };
    check(cudaLaunchHostFunc(rig.stream(), dawdle, nullptr), "cudaLaunchHostFunc");
    rig.renderer().render(frame);
    EXPECT_EQ(difference(rig.renderer().screenshot(), draw_reference(late.frame, kSize)), "")
        << to_string(layout);
  }
}

TEST_F(CudaRender, Draws4KFramesFromAThreadThatNeverUsedCuda) {
  GpuRig rig(k4K, Memory::Cuda);
  for (const PixelLayout layout : kLayouts) {
    const Picture picture(layout, k4K, 0, 256);
    const VideoFrame frame = rig.place(picture.frame);
    std::thread([&] { EXPECT_NO_THROW(rig.renderer().render(frame)); }).join();
    EXPECT_EQ(difference(rig.renderer().screenshot(), draw_reference(picture.frame, k4K)), "")
        << to_string(layout);
  }
}

/// The sample of docs/renderer.md.
TEST_F(CudaRender, DrawsAsTheManualShows) {
  const Picture picture(PixelLayout::Nv12, {1920, 1080}, 0, 2048 - 1920);
  GpuRig rig({8, 8}, Memory::Cuda);
  const VideoFrame placed = rig.place(picture.frame);
  const uint8_t *luma = placed.planes[0].data, *chroma = placed.planes[1].data;
  cudaStream_t stream = rig.stream();

  auto renderer = make_vulkan_renderer({.target = {1280, 720}, .with_cuda = true});
  renderer->render({.layout = PixelLayout::Nv12,
                    .memory = Memory::Cuda,
                    .size = {1920, 1080},
                    .planes = {{{luma, 2048}, {chroma, 2048}}},
                    .matrix = Matrix::Bt709,
                    .cuda_stream = stream});
  Screenshot shot = renderer->screenshot();

  const VideoFrame on_host{.layout = PixelLayout::Nv12,
                           .size = {1920, 1080},
                           .planes = picture.frame.planes,
                           .matrix = Matrix::Bt709};
  EXPECT_EQ(difference(shot, draw_reference(on_host, {1280, 720})), "");
}

void print_rate(const std::string& what, IVideoRenderer& renderer,
                const std::function<void()>& draw) {
  using Clock = std::chrono::steady_clock;
  for (size_t slot = 0; slot < 2 * kRingSlots; ++slot) draw();
  renderer.wait_until_idle();
  const Clock::time_point start = Clock::now();
  int frames = 0;
  for (; Clock::now() - start < std::chrono::milliseconds(400); ++frames) draw();
  renderer.wait_until_idle();
  const std::chrono::duration<double> elapsed = Clock::now() - start;
  std::printf("%8.0f fps  %s, %s\n", frames / elapsed.count(),
              renderer.statistics().backend.c_str(), what.c_str());
}

TEST_F(CudaRender, PrintsRates) {
  if (std::getenv("FRAMELANE_RENDER_RATES") == nullptr) {
    GTEST_SKIP() << "FRAMELANE_RENDER_RATES is not set";
  }
  for (const Memory memory : {Memory::Host, Memory::Cuda}) {
    GpuRig rig(k4K, memory);
    IVideoRenderer& renderer = rig.renderer();
    std::printf("From %s memory on %s:\n", to_string(memory).c_str(),
                renderer.device_name().c_str());
    for (const PixelLayout layout : kLayouts) {
      const auto measure = [&](const std::string& what, Size size, int padding) {
        const Picture picture(layout, size, 0, padding);
        const VideoFrame frame = rig.place(picture.frame);
        print_rate(what, renderer, [&] { renderer.render(frame); });
      };
      measure("4K", k4K, 0);
      print_rate("only drawing it again", renderer, [&] { renderer.redraw(); });
      if (memory == Memory::Cuda) measure("4K with unaligned rows", k4K, 1);
      measure("a 64x36 frame on the 4K target", {64, 36}, 0);
    }
  }
}

}  // namespace
}  // namespace framelane::render::test
