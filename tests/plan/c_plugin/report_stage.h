#ifndef FRAMELANE_TESTS_REPORT_STAGE_H
#define FRAMELANE_TESTS_REPORT_STAGE_H

#include "framelane/manifest_accessor.h"

#ifdef __cplusplus
extern "C" {
#endif

/* Prints a JSON object of what the manifest says of `stage`, with the first number of each INT8
 * tensor in `content`. Returns 0 if the manifest cannot be used. */
int report_stage(const FramelaneManifestAccessor* manifest, const char* stage, const char* field,
                 const uint8_t* content);

#ifdef __cplusplus
}
#endif

#endif
