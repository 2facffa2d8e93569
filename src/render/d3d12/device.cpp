#include "render/d3d12/device.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "render/video_renderer.h"

namespace framelane::render::d3d12 {
namespace {

constexpr auto kViewHeap = D3D12_DESCRIPTOR_HEAP_TYPE_CBV_SRV_UAV;

std::string adapter_name(const DXGI_ADAPTER_DESC1& adapter) {
  std::array<char, 2 * sizeof(adapter.Description)> name{};
  WideCharToMultiByte(CP_UTF8, 0, adapter.Description, -1, name.data(), name.size(), nullptr,
                      nullptr);
  return name.data();
}

}  // namespace

Device::Device(std::optional<LUID> preferred) {
  if (SUCCEEDED(CreateDXGIFactory1(IID_PPV_ARGS(&factory_)))) {
    if (preferred) open_adapter(preferred);
    is_preferred_ = device_.Get() != nullptr;
    if (!is_preferred_) open_adapter(std::nullopt);
  }
  if (!device_) {
    throw RenderError(
        "no graphics adapter has Direct3D 12 at feature level 11.0. Install the adapter's driver; "
        "Wine needs a display and a Vulkan driver");
  }
  const D3D12_COMMAND_QUEUE_DESC queue{.Type = D3D12_COMMAND_LIST_TYPE_DIRECT};
  check(device_->CreateCommandQueue(&queue, IID_PPV_ARGS(&queue_)), "make a queue");
  check(device_->CreateFence(0, D3D12_FENCE_FLAG_NONE, IID_PPV_ARGS(&fence_)), "make a fence");
  fence_reached_.reset(CreateEventW(nullptr, FALSE, FALSE, nullptr));
  if (!fence_reached_) check(HRESULT_FROM_WIN32(GetLastError()), "make an event");
  const D3D12_DESCRIPTOR_HEAP_DESC heap{.Type = kViewHeap,
                                        .NumDescriptors = kRingSlots * kMaxPlanes,
                                        .Flags = D3D12_DESCRIPTOR_HEAP_FLAG_SHADER_VISIBLE};
  check(device_->CreateDescriptorHeap(&heap, IID_PPV_ARGS(&views_)), "make a descriptor heap");
}

void Device::open_adapter(std::optional<LUID> only) {
  ComPtr<IDXGIAdapter1> adapter;
  for (UINT index = 0; SUCCEEDED(factory_->EnumAdapters1(index, adapter.ReleaseAndGetAddressOf()));
       ++index) {
    DXGI_ADAPTER_DESC1 description{};
    check(adapter->GetDesc1(&description), "describe an adapter");
    if (only && std::memcmp(&*only, &description.AdapterLuid, sizeof(LUID)) != 0) continue;
    if (FAILED(D3D12CreateDevice(adapter.Get(), D3D_FEATURE_LEVEL_11_0, IID_PPV_ARGS(&device_)))) {
      continue;
    }
    name_ = adapter_name(description);
    return;
  }
}

ComPtr<ID3D12Resource> Device::make_texture(Size size, DXGI_FORMAT format,
                                            D3D12_RESOURCE_FLAGS usage, D3D12_HEAP_FLAGS sharing) {
  return make_resource({.Dimension = D3D12_RESOURCE_DIMENSION_TEXTURE2D,
                        .Width = static_cast<UINT64>(size.width),
                        .Height = static_cast<UINT>(size.height),
                        .DepthOrArraySize = 1,
                        .MipLevels = 1,
                        .Format = format,
                        .SampleDesc = {.Count = 1},
                        .Flags = usage},
                       D3D12_HEAP_TYPE_DEFAULT, sharing, D3D12_RESOURCE_STATE_COMMON);
}

ComPtr<ID3D12Resource> Device::make_buffer(size_t bytes, D3D12_HEAP_TYPE heap) {
  return make_resource({.Dimension = D3D12_RESOURCE_DIMENSION_BUFFER,
                        .Width = bytes,
                        .Height = 1,
                        .DepthOrArraySize = 1,
                        .MipLevels = 1,
                        .SampleDesc = {.Count = 1},
                        .Layout = D3D12_TEXTURE_LAYOUT_ROW_MAJOR},
                       heap, D3D12_HEAP_FLAG_NONE,
                       heap == D3D12_HEAP_TYPE_UPLOAD ? D3D12_RESOURCE_STATE_GENERIC_READ
                                                      : D3D12_RESOURCE_STATE_COPY_DEST);
}

ComPtr<ID3D12Resource> Device::make_resource(const D3D12_RESOURCE_DESC& description,
                                             D3D12_HEAP_TYPE heap, D3D12_HEAP_FLAGS sharing,
                                             D3D12_RESOURCE_STATES state) {
  const D3D12_HEAP_PROPERTIES properties{.Type = heap};
  ComPtr<ID3D12Resource> resource;
  check(device_->CreateCommittedResource(&properties, sharing, &description, state, nullptr,
                                         IID_PPV_ARGS(&resource)),
        description.Dimension == D3D12_RESOURCE_DIMENSION_BUFFER ? "make a buffer"
                                                                 : "make a texture");
  ++allocations_;
  return resource;
}

CommandList& Device::begin() {
  auto& [allocator, list, first_view] = commands_.advance([this](uint64_t value) { wait(value); });
  if (list) {
    check(allocator->Reset(), "reuse a command allocator");
    check(list->Reset(allocator.Get(), nullptr), "reuse a command list");
  } else {
    constexpr auto kType = D3D12_COMMAND_LIST_TYPE_DIRECT;
    check(device_->CreateCommandAllocator(kType, IID_PPV_ARGS(allocator.ReleaseAndGetAddressOf())),
          "make a command allocator");
    check(device_->CreateCommandList(0, kType, allocator.Get(), nullptr, IID_PPV_ARGS(&list)),
          "make a command list");
    first_view = views_taken_;
    views_taken_ += kMaxPlanes;
  }
  return *list.Get();
}

void Device::bind_textures(UINT root_parameter, std::span<const ComPtr<ID3D12Resource>> textures) {
  const Commands& commands = commands_.current();
  const size_t step = device_->GetDescriptorHandleIncrementSize(kViewHeap);
  const size_t table = commands.first_view * step;
  for (size_t index = 0; index < kMaxPlanes; ++index) {
    device_->CreateShaderResourceView(
        textures[std::min(index, textures.size() - 1)].Get(), nullptr,
        {views_->GetCPUDescriptorHandleForHeapStart().ptr + table + index * step});
  }
  commands.list->SetDescriptorHeaps(1, views_.GetAddressOf());
  commands.list->SetGraphicsRootDescriptorTable(
      root_parameter, {views_->GetGPUDescriptorHandleForHeapStart().ptr + table});
}

uint64_t Device::submit() {
  CommandList* list = commands_.current().list.Get();
  check(list->Close(), "record a frame's commands");
  ID3D12CommandList* closed = list;
  queue_->ExecuteCommandLists(1, &closed);
  commands_.hold_until(signal());
  return last_signal_;
}

uint64_t Device::signal() {
  check(queue_->Signal(fence_.Get(), last_signal_ + 1), "signal a fence");
  return ++last_signal_;
}

void Device::wait(uint64_t fence_value) {
  if (fence_->GetCompletedValue() < fence_value) {
    check(fence_->SetEventOnCompletion(fence_value, fence_reached_.get()), "wait for a frame");
    WaitForSingleObject(fence_reached_.get(), INFINITE);
  }
  // A lost device reports every value as reached.
  check(device_->GetDeviceRemovedReason(), "finish a frame");
}

void transition(CommandList& list, ID3D12Resource& resource, D3D12_RESOURCE_STATES from,
                D3D12_RESOURCE_STATES to) {
  D3D12_RESOURCE_BARRIER barrier{.Type = D3D12_RESOURCE_BARRIER_TYPE_TRANSITION};
  barrier.Transition = {&resource, D3D12_RESOURCE_BARRIER_ALL_SUBRESOURCES, from, to};
  list.ResourceBarrier(1, &barrier);
}

DXGI_FORMAT texture_format(const PlaneShape& shape) {
  if (shape.channels == 1) return DXGI_FORMAT_R8_UNORM;
  return shape.channels == 2 ? DXGI_FORMAT_R8G8_UNORM : DXGI_FORMAT_R8G8B8A8_UNORM;
}

UploadLayout buffer_layout(PixelLayout layout, Size size) {
  return {layout, size, D3D12_TEXTURE_DATA_PITCH_ALIGNMENT, D3D12_TEXTURE_DATA_PLACEMENT_ALIGNMENT};
}

D3D12_TEXTURE_COPY_LOCATION in_buffer(ID3D12Resource& buffer, const UploadPlane& plane) {
  D3D12_TEXTURE_COPY_LOCATION location{&buffer, D3D12_TEXTURE_COPY_TYPE_PLACED_FOOTPRINT};
  location.PlacedFootprint = {.Offset = plane.offset,
                              .Footprint = {.Format = texture_format(plane.shape),
                                            .Width = static_cast<UINT>(plane.shape.size.width),
                                            .Height = static_cast<UINT>(plane.shape.size.height),
                                            .Depth = 1,
                                            .RowPitch = static_cast<UINT>(plane.pitch)}};
  return location;
}

D3D12_TEXTURE_COPY_LOCATION in_texture(ID3D12Resource& texture) {
  return {&texture, D3D12_TEXTURE_COPY_TYPE_SUBRESOURCE_INDEX};
}

}  // namespace framelane::render::d3d12
