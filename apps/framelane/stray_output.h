#pragma once

namespace framelane::cli {

/// From now on, each line that a library or a child process writes straight to standard error
/// becomes a line of the log. Call it once. If the system refuses, they stay as they are.
void capture_stray_output();
/// Logs what is left, and gives standard error back. exit() and abort() do this too, but _exit()
/// does not. Safe in a signal handler, and without a capture.
void release_stray_output();

}  // namespace framelane::cli
