// Owns the device and the target, and hands each frame to its backend. It knows no layout.

#include <array>

#include "render/d3d12/backends.h"
#include "render/d3d12/d3d12_options.h"
#include "render/d3d12/readback.h"
#include "render/d3d12/target.h"

namespace framelane::render::d3d12 {
namespace {

static_assert(kMaxSide <= D3D12_REQ_TEXTURE2D_U_OR_V_DIMENSION);

bool is_empty(Size size) { return size.width == 0 || size.height == 0; }

class D3D12VideoRenderer final : public IVideoRenderer {
 public:
  explicit D3D12VideoRenderer(const D3D12Options& options)
      : cuda_(options.with_cuda ? find_cuda() : nullptr),
        device_(cuda_ ? std::optional(cuda_->adapter()) : std::nullopt),
        target_(make_target(device_, options)),
        size_(options.target),
        backends_(make_backend_table(
            {device_, copier_, statistics_, device_.is_preferred() ? cuda_.get() : nullptr})) {
    const D3D12_DESCRIPTOR_HEAP_DESC heap{.Type = D3D12_DESCRIPTOR_HEAP_TYPE_RTV,
                                          .NumDescriptors = 1};
    check(device_->CreateDescriptorHeap(&heap, IID_PPV_ARGS(&target_view_)),
          "make a descriptor heap");
  }

  ~D3D12VideoRenderer() override {
    try {
      device_.wait_until_idle();
    } catch (const RenderError&) {
      // The device is lost, and uses nothing any more.
    }
  }

  std::string device_name() const override { return device_.name(); }

  bool supports(PixelLayout layout, Memory memory) const override {
    return backends_.supports(layout, memory);
  }

  void render(const VideoFrame& frame) override {
    check_frame(frame);
    IVideoBackend& backend = backends_.select(frame);
    latest_ = nullptr;
    backend.load(frame);
    latest_ = &backend;
    ++statistics_.frames;
    statistics_.backend = backend.name();
    redraw();
  }

  void redraw() override {
    if (is_empty(size_)) return;
    draw(*target_->image().Get());
    target_->present();
  }

  void resize(Size target) override {
    check_target(target);
    if (!is_empty(target) && target != size_) {
      device_.wait_until_idle();
      target_->resize(target);
    }
    size_ = target;
  }

  /// A buffer cannot be read once it is presented, so this draws the frame again.
  Screenshot screenshot() override {
    if (is_empty(size_)) return {size_};
    const ComPtr<ID3D12Resource> image = target_->image();
    draw(*image.Get());
    return readback_.read(device_, *image.Get(), size_);
  }

  void wait_until_idle() override { device_.wait_until_idle(); }

  RenderStatistics statistics() const override {
    RenderStatistics statistics = statistics_;
    statistics.allocations = device_.allocations();
    return statistics;
  }

 private:
  void draw(ID3D12Resource& image) {
    // One view serves every image, as a command list copies it.
    const D3D12_CPU_DESCRIPTOR_HANDLE view = target_view_->GetCPUDescriptorHandleForHeapStart();
    device_->CreateRenderTargetView(&image, nullptr, view);
    constexpr std::array<float, 4> kBlack{0, 0, 0, 1};

    CommandList& list = device_.begin();
    transition(list, image, D3D12_RESOURCE_STATE_COMMON, D3D12_RESOURCE_STATE_RENDER_TARGET);
    list.OMSetRenderTargets(1, &view, FALSE, nullptr);
    list.ClearRenderTargetView(view, kBlack.data(), 0, nullptr);
    if (latest_ != nullptr) latest_->draw(list, size_);
    transition(list, image, D3D12_RESOURCE_STATE_RENDER_TARGET, D3D12_RESOURCE_STATE_COMMON);
    const uint64_t done = device_.submit();
    if (latest_ != nullptr) latest_->hold_until(done);
  }

  std::unique_ptr<ICudaSharing> cuda_;
  Device device_;
  std::unique_ptr<ITarget> target_;
  ComPtr<ID3D12DescriptorHeap> target_view_;
  Size size_;
  Readback readback_;
  PlaneCopier copier_;
  RenderStatistics statistics_;
  BackendTable<IVideoBackend> backends_;
  IVideoBackend* latest_ = nullptr;
};

}  // namespace
}  // namespace framelane::render::d3d12

namespace framelane::render {

std::unique_ptr<IVideoRenderer> make_d3d12_renderer(const D3D12Options& options) {
  check_target(options.target);
  return std::make_unique<d3d12::D3D12VideoRenderer>(options);
}

}  // namespace framelane::render
