#include "report_stage.h"

#include <stdio.h>
#include <string.h>

static const char* or_null(const char* json) { return json ? json : "null"; }

static void print_tensor(const FramelaneTensor* tensor, const uint8_t* content) {
  printf("{\"dtype\": \"%s\", \"tiled\": %d, \"shape\": [", tensor->dtype, tensor->is_tiled);
  for (size_t axis = 0; axis < tensor->rank; ++axis) {
    printf("%s%lld", axis ? ", " : "", (long long)tensor->shape[axis]);
  }
  printf("]");
  if (tensor->is_quantised && strcmp(tensor->dtype, "INT8") == 0) {
    const int8_t first = (int8_t)content[tensor->offset];
    printf(", \"first\": %.17g", (double)(first - tensor->zero_point) / tensor->scale);
  }
  printf("}");
}

int report_stage(const FramelaneManifestAccessor* manifest, const char* stage, const char* field,
                 const uint8_t* content) {
  if (!framelane_manifest_is_usable(manifest)) return 0;
  const void* data = manifest->data;
  const char* value = manifest->value(data, stage, field);
  printf("{\"version\": %u, \"whole\": %s, \"by_name\": %s, \"by_id\": %s, \"value\": \"%s\", ",
         (unsigned)manifest->manifest_version(data), manifest->manifest_json(data),
         or_null(manifest->stage_json_by_element_name(data, stage)),
         or_null(manifest->stage_json_by_stage_id(data, stage)), value ? value : "");
  printf("\"outputs\": [");
  FramelaneTensor tensor;
  for (size_t index = 0; manifest->tensor(data, stage, FRAMELANE_OUTPUTS, index, &tensor);
       ++index) {
    if (index) printf(", ");
    print_tensor(&tensor, content);
  }
  printf("]}\n");
  return 1;
}
