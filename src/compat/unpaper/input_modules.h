// The private modules that come before ScanClean. Each refers to its job, which must outlive it.
#pragma once

#include "compat/unpaper/sequence.h"
#include "framelane/registry.h"

namespace framelane::unpaper {

/// FileReader, reading the job's inputs in place of those that its path stands for.
ModuleSchema listed_file_reader(const Job& job, Registry& registry);
/// DocumentReader, sending only the pages that are the job's inputs, numbered anew.
ModuleSchema picking_document_reader(const Job& job, Registry& registry);
/// Keeps the grey of pictures that were stored as grey and alpha, as unpaper does.
ModuleSchema alpha_dropper();
/// Whether any of the job's files is of a format that can store grey and alpha.
bool may_have_gray_alpha(const Job& job);

}  // namespace framelane::unpaper
