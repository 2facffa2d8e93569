#version 450
#extension GL_GOOGLE_include_directive : require
#include "draw.glsl"

layout(set = 0, binding = 0) uniform sampler2D luma;
layout(set = 0, binding = 1) uniform sampler2D cb;
layout(set = 0, binding = 2) uniform sampler2D cr;

vec3 colour_at(vec2 at) {
  Taps taps = bilinear_taps(cb, in_chroma_plane(at));
  return to_rgb(first_channel(luma, bilinear_taps(luma, at)), first_channel(cb, taps),
                first_channel(cr, taps));
}
