#pragma once

#include <string>
#include <vector>

#include "framelane/derivation.h"

namespace framelane::tensor {

/// The sources that `plan` shows.
inline constexpr const char* kFromUpstream = "the tensors that arrive";
inline constexpr const char* kFromModel = "the model";
inline constexpr const char* kFromNextStage = "the next stage";
inline constexpr const char* kFromDefault = "default";

/// Gives a Derivation what a neighbour says of a frame's tensors. A value that a tensor does not
/// have stays as the property has it.
class Evidence {
 public:
  /// If `overrules`, the values are inferred; else they are only suggested.
  Evidence(Derivation& derivation, std::vector<TensorSpec> tensors, std::string source,
           bool overrules = true);

  void elements(const std::string& name);
  void extents(const std::string& prefix);
  void quantisation(const std::string& prefix);
  void tiling();
  void layout(const std::string& name = "layout");

 private:
  void give(const std::string& name, const Value& value);
  template <class Read>
  void give_each(const std::string& name, const Read& read);

  Derivation& derivation_;
  std::vector<TensorSpec> tensors_;
  std::string source_;
  bool overrules_;
};

}  // namespace framelane::tensor
