#pragma once

#include <string_view>

#include "render/d3d12/frame_feed.h"

namespace framelane::render::d3d12 {

/// Draws a frame's textures in its viewport.
class Pipeline {
 public:
  /// `colour_code` is HLSL that sets `float3 rgb` from `plane0` to `plane2`, `bilinear`, the
  /// coordinates `at` and `chroma_at`, and the fields of ShaderConstants. Wine 8's compiler takes
  /// no function calls but to the commonest intrinsics, and no `?:`.
  Pipeline(Device& device, std::string_view colour_code);

  void draw(CommandList& list, const FrameTextures& textures, const VideoFrame& frame,
            Size target) const;

 private:
  Device& device_;
  ComPtr<ID3D12RootSignature> root_;
  ComPtr<ID3D12PipelineState> state_;
};

}  // namespace framelane::render::d3d12
