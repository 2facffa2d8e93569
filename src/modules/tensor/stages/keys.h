// The properties that tensor modules share. A list has a value for each tensor of a frame; a short
// one is filled up with its first value.
#pragma once

#include <string>
#include <vector>

#include "framelane/diagnostic.h"
#include "framelane/properties.h"
#include "modules/tensor/parts/specs.h"

namespace framelane::tensor {

inline constexpr size_t kMostTensors = 1024;

using Keys = std::vector<PropertySpec>;
Keys operator+(Keys first, const Keys& second);

/// `PREFIXdepth`, `PREFIXheight`, `PREFIXwidth` and `PREFIXchannels`. `help` has a `{}` for the
/// axis.
Keys axis_keys(const std::string& prefix, double least, const std::string& help);
/// `PREFIXscale` and `PREFIXzp`.
Keys quantisation_keys(const std::string& prefix);
/// The tile's sizes, `byte_align`, `align_c16` and `cblock`.
Keys tiling_keys();
PropertySpec rounding_key();
PropertySpec layout_key(std::string help, std::string name = "layout");
/// A choice of one of `elements`, by any of its names.
PropertySpec element_key(const std::vector<ElementType>& elements, std::string help);

/// Throws Error E201 if a list of `keys` has a fraction where only whole numbers make sense, or
/// E202 for a scale that is not above 0.
void check_lists(const Keys& keys, const Properties& properties);
/// How many values a list of numbers or of types has; 0 if it is unset.
size_t list_size(const Properties& properties, const std::string& name);

/// The values of the properties for one of a frame's tensors. Reading a list that has more values
/// than there are tensors throws Error E502.
class TensorKeys {
 public:
  TensorKeys(const Properties& properties, size_t position, size_t count)
      : properties_(properties), position_(position), count_(count) {}

  double number(const std::string& name, double fallback) const;
  /// Throws Error E203 for a name that is no type.
  ElementType element(const std::string& name, ElementType fallback) const;
  Extents extents(const std::string& prefix, const Extents& fallback) const;
  /// Unset if neither the scale nor the zero point is.
  std::optional<Quantisation> quantisation(const std::string& prefix) const;
  /// A size that is not given is that of `whole`.
  Tiling tiling(const Extents& whole) const;
  kernel::Rounding rounding() const;
  /// Plain if it is unset.
  TensorLayout layout(const std::string& name = "layout") const;

 private:
  size_t place_in(const std::string& name) const;

  const Properties& properties_;
  size_t position_;
  size_t count_;
};

/// Whether a tile's size is given, or padding is asked for.
bool asks_for_tiles(const Properties& properties);
std::string layout_name(TensorLayout layout);

}  // namespace framelane::tensor
