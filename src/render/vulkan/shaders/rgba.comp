#version 450
#extension GL_GOOGLE_include_directive : require
#include "draw.glsl"

layout(set = 0, binding = 0) uniform sampler2D picture;

vec3 colour_at(vec2 at) {
  vec4 colour = textureLod(picture, at, 0);
  return colour.rgb * colour.a;
}
