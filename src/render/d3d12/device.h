#pragma once

#include <d3d12.h>
#include <dxgi1_4.h>

#include <optional>
#include <span>
#include <string>

#include "render/d3d12/com.h"
#include "render/upload_ring.h"

namespace framelane::render::d3d12 {

using CommandList = ID3D12GraphicsCommandList;

inline constexpr UINT kMaxPlanes = std::tuple_size_v<decltype(VideoFrame::planes)>;

/// An adapter's device, its one queue, and the fence that counts what the queue has finished.
class Device {
 public:
  /// Takes the preferred adapter, or else the first that has Direct3D 12.
  explicit Device(std::optional<LUID> preferred);

  ID3D12Device* operator->() const { return device_.Get(); }
  IDXGIFactory4& factory() const { return *factory_.Get(); }
  ID3D12CommandQueue& queue() const { return *queue_.Get(); }
  const std::string& name() const { return name_; }
  bool is_preferred() const { return is_preferred_; }
  uint64_t allocations() const { return allocations_; }

  /// In the state COMMON.
  ComPtr<ID3D12Resource> make_texture(Size size, DXGI_FORMAT format, D3D12_RESOURCE_FLAGS usage,
                                      D3D12_HEAP_FLAGS sharing = D3D12_HEAP_FLAG_NONE);
  /// `heap` is UPLOAD or READBACK.
  ComPtr<ID3D12Resource> make_buffer(size_t bytes, D3D12_HEAP_TYPE heap);

  /// Blocks while too many lists are in flight. Each call must be followed by `submit`.
  CommandList& begin();
  /// At most once for a list. The table has kMaxPlanes views. Those to spare repeat the last
  /// texture.
  void bind_textures(UINT root_parameter, std::span<const ComPtr<ID3D12Resource>> textures);
  /// These two give the value that the fence has once all that is queued is done.
  uint64_t submit();
  uint64_t signal();

  void wait(uint64_t fence_value);
  void wait_until_idle() { wait(signal()); }

 private:
  struct Commands {
    ComPtr<ID3D12CommandAllocator> allocator;
    ComPtr<CommandList> list;
    UINT first_view = 0;
  };

  void open_adapter(std::optional<LUID> only);
  ComPtr<ID3D12Resource> make_resource(const D3D12_RESOURCE_DESC& description, D3D12_HEAP_TYPE heap,
                                       D3D12_HEAP_FLAGS sharing, D3D12_RESOURCE_STATES state);

  ComPtr<IDXGIFactory4> factory_;
  ComPtr<ID3D12Device> device_;
  ComPtr<ID3D12CommandQueue> queue_;
  ComPtr<ID3D12Fence> fence_;
  Handle fence_reached_;
  UploadRing<Commands> commands_;
  ComPtr<ID3D12DescriptorHeap> views_;  ///< kMaxPlanes for each list.
  UINT views_taken_ = 0;
  std::string name_;
  bool is_preferred_ = false;
  uint64_t last_signal_ = 0;
  uint64_t allocations_ = 0;
};

void transition(CommandList& list, ID3D12Resource& resource, D3D12_RESOURCE_STATES from,
                D3D12_RESOURCE_STATES to);

/// Of a plane with 1, 2 or 4 channels.
DXGI_FORMAT texture_format(const PlaneShape& shape);

/// With the alignment that copies between buffers and textures need.
UploadLayout buffer_layout(PixelLayout layout, Size size);
D3D12_TEXTURE_COPY_LOCATION in_buffer(ID3D12Resource& buffer, const UploadPlane& plane);
D3D12_TEXTURE_COPY_LOCATION in_texture(ID3D12Resource& texture);

}  // namespace framelane::render::d3d12
