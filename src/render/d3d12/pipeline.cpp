#include "render/d3d12/pipeline.h"

#include <d3dcompiler.h>

#include <string>

#include "render/d3d12/target.h"
#include "render/shader_constants.h"

namespace framelane::render::d3d12 {
namespace {

enum RootParameter : UINT { Constants, Planes };
constexpr UINT kConstantCount = sizeof(ShaderConstants) / sizeof(float);

/// One triangle that covers the target.
constexpr std::string_view kVertexShader = R"(
float4 main(uint corner : SV_VertexID) : SV_Position {
  float2 at = float2((corner << 1) & 2, corner & 2);
  return float4(at * float2(2, -2) + float2(-1, 1), 0, 1);
})";

constexpr std::string_view kPixelShaderStart = R"(
cbuffer ShaderConstants : register(b0) {
  float4 to_u;
  float4 to_v;
  float4 to_chroma;
  float4 red;
  float4 green;
  float4 blue;
};
Texture2D plane0 : register(t0);
Texture2D plane1 : register(t1);
Texture2D plane2 : register(t2);
SamplerState bilinear : register(s0);

float4 main(float4 position : SV_Position) : SV_Target {
  float3 centre = float3(position.xy, 1);
  float2 at = float2(dot(to_u.xyz, centre), dot(to_v.xyz, centre));
  float2 chroma_at = at * to_chroma.xy + to_chroma.zw;
)";
constexpr std::string_view kPixelShaderEnd = R"(
  return float4(rgb, 1);
})";

ComPtr<ID3DBlob> compile(std::string_view source, const char* profile) {
  ComPtr<ID3DBlob> code;
  ComPtr<ID3DBlob> errors;
  const HRESULT result = D3DCompile(source.data(), source.size(), profile, nullptr, nullptr, "main",
                                    profile, 0, 0, code.GetAddressOf(), errors.GetAddressOf());
  if (FAILED(result) && errors) {
    throw RenderError(
        "a shader does not compile: " +
        std::string(static_cast<const char*>(errors->GetBufferPointer()), errors->GetBufferSize()));
  }
  check(result, "compile a shader");
  return code;
}

ComPtr<ID3D12RootSignature> make_root_signature(Device& device) {
  const D3D12_DESCRIPTOR_RANGE planes{.RangeType = D3D12_DESCRIPTOR_RANGE_TYPE_SRV,
                                      .NumDescriptors = kMaxPlanes};
  std::array<D3D12_ROOT_PARAMETER, 2> parameters{};
  parameters[Constants].ParameterType = D3D12_ROOT_PARAMETER_TYPE_32BIT_CONSTANTS;
  parameters[Constants].Constants = {.Num32BitValues = kConstantCount};
  parameters[Planes].ParameterType = D3D12_ROOT_PARAMETER_TYPE_DESCRIPTOR_TABLE;
  parameters[Planes].DescriptorTable = {1, &planes};
  for (auto& parameter : parameters) parameter.ShaderVisibility = D3D12_SHADER_VISIBILITY_PIXEL;
  const D3D12_STATIC_SAMPLER_DESC bilinear{.Filter = D3D12_FILTER_MIN_MAG_LINEAR_MIP_POINT,
                                           .AddressU = D3D12_TEXTURE_ADDRESS_MODE_CLAMP,
                                           .AddressV = D3D12_TEXTURE_ADDRESS_MODE_CLAMP,
                                           .AddressW = D3D12_TEXTURE_ADDRESS_MODE_CLAMP,
                                           .MaxAnisotropy = 1,
                                           .ComparisonFunc = D3D12_COMPARISON_FUNC_NEVER,
                                           .MaxLOD = D3D12_FLOAT32_MAX,
                                           .ShaderVisibility = D3D12_SHADER_VISIBILITY_PIXEL};
  const D3D12_ROOT_SIGNATURE_DESC description{parameters.size(), parameters.data(), 1, &bilinear};

  ComPtr<ID3DBlob> bytes;
  check(D3D12SerializeRootSignature(&description, D3D_ROOT_SIGNATURE_VERSION_1,
                                    bytes.GetAddressOf(), nullptr),
        "describe a root signature");
  ComPtr<ID3D12RootSignature> root;
  check(device->CreateRootSignature(0, bytes->GetBufferPointer(), bytes->GetBufferSize(),
                                    IID_PPV_ARGS(&root)),
        "make a root signature");
  return root;
}

}  // namespace

Pipeline::Pipeline(Device& device, std::string_view colour_code)
    : device_(device), root_(make_root_signature(device)) {
  const ComPtr<ID3DBlob> vertex = compile(kVertexShader, "vs_5_0");
  const ComPtr<ID3DBlob> pixel =
      compile(std::string(kPixelShaderStart).append(colour_code).append(kPixelShaderEnd), "ps_5_0");
  // Blending is off, but zero is not a valid factor or operation.
  const D3D12_RENDER_TARGET_BLEND_DESC overwrite{
      .SrcBlend = D3D12_BLEND_ONE,
      .DestBlend = D3D12_BLEND_ZERO,
      .BlendOp = D3D12_BLEND_OP_ADD,
      .SrcBlendAlpha = D3D12_BLEND_ONE,
      .DestBlendAlpha = D3D12_BLEND_ZERO,
      .BlendOpAlpha = D3D12_BLEND_OP_ADD,
      .LogicOp = D3D12_LOGIC_OP_NOOP,
      .RenderTargetWriteMask = D3D12_COLOR_WRITE_ENABLE_ALL};
  const D3D12_GRAPHICS_PIPELINE_STATE_DESC description{
      .pRootSignature = root_.Get(),
      .VS = {vertex->GetBufferPointer(), vertex->GetBufferSize()},
      .PS = {pixel->GetBufferPointer(), pixel->GetBufferSize()},
      .BlendState = {.RenderTarget = {overwrite}},
      .SampleMask = UINT_MAX,
      .RasterizerState = {.FillMode = D3D12_FILL_MODE_SOLID,
                          .CullMode = D3D12_CULL_MODE_NONE,
                          .DepthClipEnable = TRUE},
      .PrimitiveTopologyType = D3D12_PRIMITIVE_TOPOLOGY_TYPE_TRIANGLE,
      .NumRenderTargets = 1,
      .RTVFormats = {kTargetFormat},
      .SampleDesc = {.Count = 1}};
  check(device->CreateGraphicsPipelineState(&description, IID_PPV_ARGS(&state_)),
        "make a pipeline");
}

void Pipeline::draw(CommandList& list, const FrameTextures& textures, const VideoFrame& frame,
                    Size target) const {
  const ShaderConstants constants = shader_constants(frame, target);
  const auto [x, y, size] = fit_viewport(frame, target);
  const D3D12_RECT scissor{x, y, x + size.width, y + size.height};
  const D3D12_VIEWPORT whole{.Width = static_cast<float>(target.width),
                             .Height = static_cast<float>(target.height),
                             .MaxDepth = 1};
  list.RSSetViewports(1, &whole);
  list.RSSetScissorRects(1, &scissor);
  list.SetPipelineState(state_.Get());
  list.SetGraphicsRootSignature(root_.Get());
  list.SetGraphicsRoot32BitConstants(Constants, kConstantCount, &constants, 0);
  device_.bind_textures(Planes, textures.planes);
  list.IASetPrimitiveTopology(D3D_PRIMITIVE_TOPOLOGY_TRIANGLELIST);

  constexpr auto kSampled = D3D12_RESOURCE_STATE_PIXEL_SHADER_RESOURCE;
  textures.transition(list, D3D12_RESOURCE_STATE_COMMON, kSampled);
  list.DrawInstanced(3, 1, 0, 0);
  textures.transition(list, kSampled, D3D12_RESOURCE_STATE_COMMON);
}

}  // namespace framelane::render::d3d12
