#pragma once

#include <map>
#include <optional>
#include <string>

#include "omnigraph/consume.hpp"

namespace omnigraph {

/// On top of this process's own. A variable with no value is unset.
using HandlerVariables = std::map<std::string, std::optional<std::string>>;

/// Runs the command, with `pipefail`, in a process group of its own, which a timeout, an interrupt
/// or the death of this process kills. Returns how it failed, as in "exited with status 3", or
/// nothing if it exited with 0. Throws a busy error while part of a killed run's handler is still
/// at work.
[[nodiscard]] std::optional<std::string> run_handler(const ExecOptions& options, const File& input,
                                                     const HandlerVariables& variables);

}  // namespace omnigraph
