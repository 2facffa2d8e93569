#pragma once

#include "compat/unpaper/output_modules.h"
#include "framelane/graph.h"
#include "framelane/registry.h"

namespace framelane::unpaper {

/// The pipeline that carries a job out. Adds the job's private modules to `registry`, so each job
/// needs a registry of its own. The other arguments must outlive the run.
Graph make_graph(const Job& job, const Options& options, const SheetListener& listener,
                 Registry& registry);

}  // namespace framelane::unpaper
