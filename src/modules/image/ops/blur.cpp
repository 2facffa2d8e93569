#include <fmt/format.h>

#include <cmath>
#include <numeric>

#include "embedded/blur_fragment.h"
#include "modules/image/ops/cpu/filters.h"
#include "modules/image/ops/fragments/blur_fragment.h"
#include "modules/image/ops/operation.h"

namespace framelane::ops {
namespace {

constexpr int kDefaultSize = 5;
constexpr int kMaxSize = 1001;

struct Gaussian {
  float exponent = 0;          ///< -1 / (2 sigma^2).
  std::vector<float> weights;  ///< From the centre outwards.

  int radius() const { return static_cast<int>(weights.size()) - 1; }
};

Gaussian make_gaussian(int radius, double sigma) {
  // Anything narrower already has all of its weight in the centre.
  sigma = std::max(sigma, 0.01);
  Gaussian gaussian{static_cast<float>(-0.5 / (sigma * sigma)), std::vector<float>(radius + 1)};
  for (int i = 0; i <= radius; ++i) {
    const float weight = std::exp(gaussian.exponent * (i * i));
    gaussian.weights[i] = weight > 1e-20F ? weight : 0;  // Denormals are slow.
  }
  const double total =
      2 * std::accumulate(gaussian.weights.begin(), gaussian.weights.end(), 0.0) - 1;
  for (float& weight : gaussian.weights) weight /= total;
  return gaussian;
}

/// What OpenCV uses for a small size with no sigma; empty for other sizes.
std::vector<float> conventional_weights(int size) {
  std::vector<float> weights;
  if (size == 3) weights = {128, 64};
  if (size == 5) weights = {96, 64, 16};
  if (size == 7) weights = {72, 56, 28, 8};
  if (size == 9) weights = {60, 51, 30, 13, 4};
  for (float& weight : weights) weight /= 256;
  return weights;
}

int window_size(const Properties& properties, double sigma) {
  if (properties.has("size")) {
    const int size = static_cast<int>(properties.integer("size"));
    if (size % 2 == 1) return size;
    throw Error("E202", fmt::format("size is {}, but must be odd", size),
                fmt::format("Use {} or {}.", size - 1, size + 1));
  }
  const int size = sigma > 0 ? static_cast<int>(std::lrint(6 * sigma + 1)) | 1 : kDefaultSize;
  if (size <= kMaxSize) return size;
  throw Error(
      "E202",
      fmt::format("sigma {} needs a size of {}, but the largest is {}", sigma, size, kMaxSize),
      "Use a sigma of at most 166, or resize the image down first.");
}

class Blur final : public ImageOperation {
 public:
  explicit Blur(const Properties& properties) {
    const double given_sigma = properties.has("sigma") ? properties.number("sigma") : 0;
    const int size = window_size(properties, given_sigma);
    const int radius = size / 2;
    const double sigma = given_sigma > 0 ? given_sigma : 0.3 * (radius - 1) + 0.8;
    full_ = make_gaussian(radius, sigma);
    chroma_ = make_gaussian((radius + 1) / 2, sigma / 2);
    if (auto weights = conventional_weights(size); given_sigma == 0 && !weights.empty()) {
      full_.weights = std::move(weights);
    }
  }

  ImageFormat output_format(const ImageFormat& input) const override { return input; }
  bool is_identity(const ImageFormat& /*input*/) const override { return full_.radius() == 0; }

  void run(const ImageView& input, const ImageView& output) const override {
    cpu::for_each_plane(input, output, [&](const auto& from, const auto& to, int /*plane*/) {
      cpu::blur_plane(from, (from.halved ? chroma_ : full_).weights, to);
    });
  }

  std::vector<Fragment> fragments(const FragmentSite& site) const override {
    const Gaussian& gaussian = on_chroma(site) ? chroma_ : full_;
    const bool alpha = has_alpha(site.input);
    if (gaussian.radius() <= kMaxStencilRadius) {
      // The arguments are the first radius + 1 weights of the widest stencil.
      kernel::GaussianBlur<kMaxStencilRadius, false> widest{};
      std::ranges::copy(gaussian.weights, widest.weights);
      Fragment stencil =
          make_fragment(FragmentKind::Stencil, embedded::blur_fragment,
                        fmt::format("GaussianBlur<{}, {}>", gaussian.radius(), alpha), widest);
      stencil.radius = gaussian.radius();
      stencil.arguments.resize(gaussian.weights.size() * sizeof(float));
      return {stencil};
    }
    const auto pass = [&](bool vertical) {
      const kernel::GaussianPass<false, false> arguments{gaussian.radius(), gaussian.exponent,
                                                         gaussian.weights[0]};
      return make_gather(
          embedded::blur_fragment, fmt::format("GaussianPass<{}, {}>", vertical, alpha), arguments,
          size_of(site.output).subsampled(on_chroma(site)), 2 * gaussian.radius() + 1);
    };
    return {pass(true), pass(false)};
  }

 private:
  Gaussian full_;
  Gaussian chroma_;
};

ModuleSchema blur_schema() {
  ModuleSchema schema = operation_schema("Blur", "blur", "Smooths images with a Gaussian filter.",
                                         make_operation<Blur>);
  schema.properties = {
      {.name = "size",
       .type = PropertyType::Int,
       .key_class = KeyClass::Derived,
       .min = 1,
       .max = kMaxSize,
       .help = "The window's side in pixels, an odd number. Follows from sigma, or else is 5."},
      {.name = "sigma",
       .type = PropertyType::Float,
       .key_class = KeyClass::Derived,
       .min = 0,
       .max = kMaxSize,
       .help = "The standard deviation in pixels. Left out or 0, it follows from size."}};
  schema.fragment_kind = FragmentKind::Stencil;
  schema.cost = {.cpu = 450, .cuda = 12};
  return schema;
}

const Registration kBlur([](Registry& registry) { registry.add(blur_schema()); });

}  // namespace
}  // namespace framelane::ops
