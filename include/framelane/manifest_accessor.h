/* The manifest for code written in C, or built by another compiler. Needs C99 and no library. */
#ifndef FRAMELANE_MANIFEST_ACCESSOR_H
#define FRAMELANE_MANIFEST_ACCESSOR_H

/* NOLINTBEGIN(modernize-*) */
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Rises whenever a struct on this page changes. */
#define FRAMELANE_MANIFEST_ABI_VERSION 1

typedef enum FramelaneSide { FRAMELANE_INPUTS, FRAMELANE_OUTPUTS } FramelaneSide;

typedef struct FramelaneTensor {
  const char* name;
  const char* dtype;    /* As in the JSON: "INT8", "FP32", ... */
  const int64_t* shape; /* Negative on an axis that a model leaves open. */
  size_t rank;
  size_t offset; /* Of its first byte in the frame's content. */
  int is_tiled;
  int is_quantised; /* If so, x = (q - zero_point) / scale. */
  double scale;
  int64_t zero_point;
} FramelaneTensor;

/* Each function takes `data` first, and may be called from any thread. Whatever it points to is
 * borrowed, and lives as long as the manifest. A stage that does not exist gives null or zero. */
typedef struct FramelaneManifestAccessor {
  uint32_t abi_version;
  const void* data;

  uint32_t (*manifest_version)(const void* data);
  const char* (*manifest_json)(const void* data);
  const char* (*stage_json_by_element_name)(const void* data, const char* element_name);
  const char* (*stage_json_by_stage_id)(const void* data, const char* stage_id);

  /* In these, `stage` is an element's name or, failing that, a stage id. */

  /* Fills `tensor` in and returns 1, or returns 0 past the last one. */
  int (*tensor)(const void* data, const char* stage, FramelaneSide side, size_t index,
                FramelaneTensor* tensor);
  /* A settled value as text, as it would be written in a pipeline. */
  const char* (*value)(const void* data, const char* stage, const char* field);
} FramelaneManifestAccessor;

/* A table of another version counts as absent. */
static inline int framelane_manifest_is_usable(const FramelaneManifestAccessor* accessor) {
  return accessor && accessor->abi_version == FRAMELANE_MANIFEST_ABI_VERSION;
}

#ifdef __cplusplus
}
#endif
/* NOLINTEND(modernize-*) */

#endif
