// The hidden files that outputs are written to where they cannot be made with no name. A writer
// holds an exclusive flock() on its own, so one that can be locked is a dead process's.
#pragma once

#include <string>

namespace framelane {

/// A new name, with no folder.
std::string temporary_file_name();
/// Removes those in `folder` that nobody holds. What cannot be locked or removed stays.
void remove_abandoned_files(const std::string& folder);

}  // namespace framelane
