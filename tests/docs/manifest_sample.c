// The sample of docs/manifest.md.

#include "framelane/manifest_accessor.h"

double dequantise_mla_output(const FramelaneManifestAccessor* manifest, int q) {
  double value = 0;
  FramelaneTensor tensor;
  if (framelane_manifest_is_usable(manifest) &&
      manifest->tensor(manifest->data, "mla", FRAMELANE_OUTPUTS, 0, &tensor)) {
    value = (q - tensor.zero_point) / tensor.scale;
  }
  return value;
}
