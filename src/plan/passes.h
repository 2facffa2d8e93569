#pragma once

// The planner's passes, in order. Each needs a draft with no errors from the one before.

#include "plan/draft.h"

namespace framelane::planner {

/// Checks types, properties and connections, and orders the modules.
Draft resolve(const Graph& graph, Registry& registry, const PlanOptions& options);
/// Gathers each module's facts, expands composites, and estimates counts and sizes.
Draft probe(Draft draft, Registry& registry, const PlanOptions& options);
/// Lets modules work out their values and tensors from their neighbours'.
Draft derive(Draft draft);
/// Inserts decoders, encoders and conversions until every input gets content that it takes.
Draft negotiate(Draft draft, Registry& registry);
/// Gives every node a device and a reason for it.
Draft place(Draft draft, const PlanOptions& options);
/// Inserts copies until every input gets its frames in memory that it can read.
Draft bridge(Draft draft, Registry& registry);
/// Runs `place` and `bridge`, and adds the advice on their result. With PlanOptions::optimize it
/// applies that advice, running them again for each change.
Draft optimize(Draft draft, Registry& registry, const PlanOptions& options);
/// Makes the steps, joining runs of image operations, and of a fusion group.
Plan fuse(Draft draft, const PlanOptions& options);
/// Marks the neighbouring GPU steps whose work is replayed as one graph.
Plan share_graphs(Plan plan);

}  // namespace framelane::planner
