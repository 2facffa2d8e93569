#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "compat/sima/key.h"

namespace framelane::sima {

enum class Kernel {
  Preproc,
  QuantTess,
  Mla,
  DetessDequant,
  BoxDecode,
  Detessellate,
  Quantize,
  SliceDequant,
};

/// One kind of stage config.
struct StageKind {
  Kernel kernel;
  std::string name;                   ///< As `graph_name` or a pack's `kernel` gives it.
  std::vector<std::string> elements;  ///< The modules that read it.
  /// The objects in which each key is sought, in order, before the root.
  std::vector<std::string> sections;
  std::vector<Key> keys;

  /// Null for an unknown name.
  const Key* key(std::string_view key_name) const;
};

/// In the order of Kernel.
const std::vector<StageKind>& stage_kinds();
inline const StageKind& stage_kind(Kernel kernel) {
  return stage_kinds()[static_cast<size_t>(kernel)];
}

}  // namespace framelane::sima
