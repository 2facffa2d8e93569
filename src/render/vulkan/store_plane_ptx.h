#pragma once

namespace framelane::render::vulkan {

/// One thread a pixel copies a plane of 1, 2 or 4 channels to a surface. It loads single bytes, so
/// rows need no alignment. The driver compiles it, so neither nvcc nor NVRTC is needed.
inline constexpr char kStorePlanePtx[] = R"ptx(
.version 6.3
.target sm_75
.address_size 64

.visible .entry store_plane(.param .u64 surface_in, .param .u64 data_in, .param .u32 stride_in,
                            .param .u32 width_in, .param .u32 height_in, .param .u32 channels_in)
{
  .reg .pred %outside, %done;
  .reg .b16 %c<4>;
  .reg .b32 %x, %y, %block, %threads, %thread, %stride, %width, %height, %channels;
  .reg .b64 %surface, %pixel, %offset;

  ld.param.u64 %surface, [surface_in];
  ld.param.u64 %pixel, [data_in];
  ld.param.u32 %stride, [stride_in];
  ld.param.u32 %width, [width_in];
  ld.param.u32 %height, [height_in];
  ld.param.u32 %channels, [channels_in];

  mov.u32 %block, %ctaid.x;
  mov.u32 %threads, %ntid.x;
  mov.u32 %thread, %tid.x;
  mad.lo.u32 %x, %block, %threads, %thread;
  mov.u32 %block, %ctaid.y;
  mov.u32 %threads, %ntid.y;
  mov.u32 %thread, %tid.y;
  mad.lo.u32 %y, %block, %threads, %thread;
  setp.ge.u32 %outside, %x, %width;
  setp.ge.or.u32 %outside, %y, %height, %outside;
  @%outside ret;

  // From here x counts bytes, as surface stores do.
  mul.lo.u32 %x, %x, %channels;
  cvta.to.global.u64 %pixel, %pixel;
  mad.wide.u32 %pixel, %y, %stride, %pixel;
  cvt.u64.u32 %offset, %x;
  add.u64 %pixel, %pixel, %offset;

  ld.global.u8 %c0, [%pixel];
  setp.eq.u32 %done, %channels, 1;
  @%done sust.b.2d.b8.trap [%surface, {%x, %y}], {%c0};
  @%done ret;

  ld.global.u8 %c1, [%pixel+1];
  setp.eq.u32 %done, %channels, 2;
  @%done sust.b.2d.v2.b8.trap [%surface, {%x, %y}], {%c0, %c1};
  @%done ret;

  ld.global.u8 %c2, [%pixel+2];
  ld.global.u8 %c3, [%pixel+3];
  sust.b.2d.v4.b8.trap [%surface, {%x, %y}], {%c0, %c1, %c2, %c3};
  ret;
}
)ptx";

}  // namespace framelane::render::vulkan
