#pragma once

#include "core/output_file.h"
#include "framelane/step.h"
#include "modules/io/output_target.h"

namespace framelane::io {

/// The content, with no header and no padding.
void write_packed(const Payload& payload, OutputFile& file);

/// The stages that write frames to `target`. No two frames of a run get the same file, unless one
/// writer gathers them.
Stages make_write_stages(const OutputTarget& target, const StepSetup& setup);

}  // namespace framelane::io
