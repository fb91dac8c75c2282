#pragma once

namespace thalweg::cli {

/// After this call, the first SIGINT or SIGTERM only cancels the job, which removes its partial files. A
/// second terminates the process.
void install_signal_handlers();
/// Lets the first signal terminate the process again.
void restore_signal_handlers();
/// Returns whether a signal has arrived. Call it from a job's progress callback.
bool poll_interruption();

}  // namespace thalweg::cli
