#pragma once

#include <chrono>
#include <map>
#include <optional>
#include <string>

#include "store/base/file.hpp"

namespace omnigraph {

struct HandlerCall {
  const std::string& command;
  const File& input;
  std::map<std::string, std::string> environment;  ///< On top of this process's own.
  std::optional<std::chrono::seconds> timeout;
  bool stdout_to_stderr = false;
};

/// Runs `sh -c COMMAND` in a process group of its own, which a timeout or an interrupt kills.
/// Returns how it failed, as in "exited with status 3", or nothing if it exited with 0.
[[nodiscard]] std::optional<std::string> run_handler(const HandlerCall& call);

}  // namespace omnigraph
