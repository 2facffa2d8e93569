// What every backend's shader shares. The includer defines colour_at().
// Drawing is done by compute shaders because data-centre GPUs have few graphics units.

layout(local_size_x = 16, local_size_y = 8) in;

layout(set = 1, binding = 0, rgba8) uniform writeonly image2D canvas;

// See ShaderConstants.
layout(push_constant) uniform Constants {
  vec4 to_u;
  vec4 to_v;
  vec4 to_chroma;
  vec4 red;
  vec4 green;
  vec4 blue;
  vec4 viewport;
};

// `at` runs from 0 to 1 across the stored picture.
vec3 colour_at(vec2 at);

// Some samplers filter in 8 bits, and the colour matrix would triple their error, so luma and
// chroma are gathered and weighed here.
struct Taps {
  vec2 corner;   // Where the four texels meet.
  vec4 weights;  // In the order of textureGather.
};

Taps bilinear_taps(sampler2D plane, vec2 at) {
  vec2 size = vec2(textureSize(plane, 0));
  vec2 position = at * size + 0.5;
  vec2 corner = floor(position);
  vec2 far = position - corner, near = 1 - far;
  return Taps(corner / size, vec4(near.x * far.y, far.x * far.y, far.x * near.y, near.x * near.y));
}

float first_channel(sampler2D plane, Taps taps) {
  return dot(textureGather(plane, taps.corner, 0), taps.weights);
}

float second_channel(sampler2D plane, Taps taps) {
  return dot(textureGather(plane, taps.corner, 1), taps.weights);
}

vec2 in_chroma_plane(vec2 at) { return at * to_chroma.xy + to_chroma.zw; }

vec3 to_rgb(float luma, float cb, float cr) {
  vec4 yuv = vec4(luma, cb, cr, 1);
  return vec3(dot(red, yuv), dot(green, yuv), dot(blue, yuv));
}

void main() {
  ivec2 pixel = ivec2(gl_GlobalInvocationID.xy);
  if (any(greaterThanEqual(pixel, imageSize(canvas)))) return;
  vec3 centre = vec3(vec2(pixel) + 0.5, 1);
  vec3 colour = vec3(0);
  if (all(greaterThan(centre.xy, viewport.xy)) && all(lessThan(centre.xy, viewport.zw))) {
    colour = colour_at(vec2(dot(to_u.xyz, centre), dot(to_v.xyz, centre)));
  }
  imageStore(canvas, pixel, vec4(colour, 1));
}
