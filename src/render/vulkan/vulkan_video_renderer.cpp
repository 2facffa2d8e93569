// The orchestrator. It owns the device, the queue and the target, and leaves formats to backends.
#include <optional>

#include "render/vulkan/swap_chain.h"
#include "render/vulkan/video_backend.h"
#include "render/vulkan/vulkan_options.h"

namespace framelane::render {
namespace vulkan {
namespace {

class VulkanVideoRenderer final : public IVideoRenderer {
 public:
  explicit VulkanVideoRenderer(const VulkanOptions& options)
      : instance_(options),
        device_(instance_, options.with_cuda),
        queue_(device_),
        shaders_(device_),
        backends_(make_backend_table({device_, queue_, shaders_, copier_, statistics_})) {
    if (options.window) swap_chain_.emplace(device_, queue_, instance_.surface(), options.vsync);
    resize(options.target);
  }

  ~VulkanVideoRenderer() override { vkDeviceWaitIdle(device_.get()); }

  std::string device_name() const override { return device_.name(); }

  bool supports(PixelLayout layout, Memory memory) const override {
    return backends_.supports(layout, memory);
  }

  void render(const VideoFrame& frame) override {
    check_frame(frame, device_.max_side());
    if (frame.memory == Memory::Cuda && device_.cuda() == nullptr) {
      throw RenderError("frames in CUDA memory cannot be drawn: " + device_.why_no_cuda());
    }
    IVideoBackend& backend = backends_.select(frame);
    active_ = nullptr;  // A load that fails may have spoilt the frame before it.
    const Batch batch = backend.load(frame);
    active_ = &backend;
    latest_ = frame;
    draw_and_submit(batch);
    ++statistics_.frames;
    statistics_.backend = backend.name();
    present();
  }

  void redraw() override {
    draw_and_submit(queue_.begin());
    present();
  }

  void resize(Size target) override {
    check_target(target, device_.max_side());
    if (canvas_ && canvas_->size() == target) return;
    queue_.wait_until_idle();
    canvas_.reset();
    if (target.width == 0 || target.height == 0) return;
    canvas_.emplace(device_, queue_, shaders_, target);
    if (active_ != nullptr) draw_and_submit(queue_.begin());
  }

  Screenshot screenshot() override { return canvas_ ? canvas_->read() : Screenshot{}; }

  void wait_until_idle() override { queue_.wait_until_idle(); }

  RenderStatistics statistics() const override {
    RenderStatistics totals = statistics_;
    totals.allocations = device_.allocations();
    return totals;
  }

 private:
  void draw_and_submit(const Batch& batch) {
    if (canvas_ && active_ != nullptr) {
      active_->draw(batch, *canvas_, shader_constants(latest_, canvas_->size()));
    } else if (canvas_) {
      canvas_->clear(batch.commands);
    }
    queue_.submit(batch);
  }

  void present() {
    if (swap_chain_ && canvas_) swap_chain_->present(*canvas_);
  }

  Instance instance_;
  Device device_;
  Queue queue_;
  ShaderInterface shaders_;
  PlaneCopier copier_;
  RenderStatistics statistics_;
  BackendTable<IVideoBackend> backends_;
  std::optional<SwapChain> swap_chain_;
  std::optional<Canvas> canvas_;  ///< Unset while the target has no area.
  IVideoBackend* active_ = nullptr;
  VideoFrame latest_;  ///< Only for its colour and geometry: its planes are gone.
};

}  // namespace
}  // namespace vulkan

std::unique_ptr<IVideoRenderer> make_vulkan_renderer(const VulkanOptions& options) {
  return std::make_unique<vulkan::VulkanVideoRenderer>(options);
}

}  // namespace framelane::render
