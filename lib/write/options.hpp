#pragma once

#include <optional>
#include <string>

#include "lib/state/graph.hpp"
#include "lib/value/change.hpp"

namespace omnigraph {

/// What every command that commits takes.
struct WriteOptions {
  std::string branch{main_branch};
  std::optional<std::string> actor;
  std::optional<std::string> message;
  std::optional<std::string> if_commit;  ///< Write only if this is the branch's head.

  /// Makes it a dry run: the changes go here as one block, and nothing is written.
  ChangeSink* preview = nullptr;
  Filter preview_filter;
  /// The commit's time in Unix microseconds, in place of now. It may not be in the future, nor
  /// before the parent's unless that is the root.
  std::optional<std::int64_t> date;
};

}  // namespace omnigraph
