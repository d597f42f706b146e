#pragma once

namespace omnigraph::cli {

/// Turns SIGINT, SIGTERM, SIGHUP and a closed pipe into exceptions, so that transactions roll
/// back, temporary files go and the store closes cleanly.
void catch_signals();

/// From now on the first signal only asks for a stop at the next boundary, and a second interrupts.
void stop_gently_on_signal();

/// Ends the process by the signal that interrupted it, or else by SIGPIPE.
[[noreturn]] void die_of_signal();

}  // namespace omnigraph::cli
