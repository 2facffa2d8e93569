// What Preprocess makes of a picture, on either device.
#pragma once

#include <memory>

#include "modules/tensor/kernel/tensor_store.h"
#include "modules/tensor/stages/route.h"

namespace framelane::tensor {

/// How pictures of one format become the network's input.
struct Fitting {
  std::shared_ptr<const Letterbox> letterbox;
  // The part of the input that the picture takes.
  int left = 0;
  int top = 0;
  int width = 0;
  int height = 0;
  /// The image family's Resize to that size.
  std::shared_ptr<const ImageOperation> resize;
  /// To twice that size, at which 4:2:0 still has colour for each pixel; null unless that shrinks.
  std::shared_ptr<const ImageOperation> resize_halfway;
};

/// Preprocess with the stages that are fused to it.
class Preparation {
 public:
  /// `properties` have been through the module's derive.
  explicit Preparation(Properties properties, std::span<const Stage> followers = {});

  /// Takes the live values from `properties`. Throws Error, and then changes nothing.
  void reconfigure(const Properties& properties);

  /// Its one pass starts from a tensor of the normalised numbers, which is never stored.
  const Route& route() const { return route_; }
  const Pass& pass() const { return route_.passes.front(); }
  const kernel::Normalisation& normalisation() const { return normalisation_; }
  /// The level of the bars, for R, G and B.
  int fill(int colour) const;

  Fitting fit(const ImageFormat& picture) const;
  /// The image family's Convert to 8-bit colour or grey.
  std::shared_ptr<const ImageOperation> converter() const;

  /// The frame to send for `picture`, once `content` is filled in or queued to be.
  Frame result(const Frame& picture, Payload content, const Fitting& fitting) const;

 private:
  Properties properties_;
  Route route_;
  kernel::Normalisation normalisation_{};
};

}  // namespace framelane::tensor
