#version 450
#extension GL_GOOGLE_include_directive : require
#include "draw.glsl"

layout(set = 0, binding = 0) uniform sampler2D luma;
layout(set = 0, binding = 1) uniform sampler2D chroma;

vec3 colour_at(vec2 at) {
  Taps taps = bilinear_taps(chroma, in_chroma_plane(at));
  return to_rgb(first_channel(luma, bilinear_taps(luma, at)), first_channel(chroma, taps),
                second_channel(chroma, taps));
}
