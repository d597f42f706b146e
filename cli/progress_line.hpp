#pragma once

#include <stop_token>
#include <string>

namespace omnigraph::cli {

/// The work of a thread: shows on stderr what the library is doing, once that has taken a second,
/// and erases it when it is told to stop.
void show_progress(const std::stop_token& stop);

/// For a job of many rounds: shown from now on in place of what the library does in each.
void show_stage(std::string stage);

}  // namespace omnigraph::cli
