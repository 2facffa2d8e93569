// What the modules that write files have in common.
#pragma once

#include <vector>

#include "core/output_file.h"
#include "framelane/schema.h"
#include "modules/io/output_target.h"

namespace framelane::io {

/// `format`, with a choice for each of `formats`.
PropertySpec format_property(std::span<const OutputFormat> formats);
/// Those that overwrite_policy() reads.
std::vector<PropertySpec> overwrite_properties();
/// `path`, then `format` with a choice for each of `formats`, then those for overwriting and for
/// the encoder.
std::vector<PropertySpec> writer_properties(std::string path_help,
                                            std::span<const OutputFormat> formats);
/// Passes on those that are meant for the encoder before `input`.
void set_encoder_properties(const Properties& properties, Pin& input);
OverwritePolicy overwrite_policy(const StepSetup& setup);

}  // namespace framelane::io
