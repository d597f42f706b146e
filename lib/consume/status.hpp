#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "lib/graph.hpp"

namespace omnigraph {

/// The cursor saved in a cursor file, an export folder or a replica. It takes no lock.
/// Throws, naming `path`, unless that is a cursor of `graph`.
[[nodiscard]] std::string read_position(Graph& graph, const Path& path);

/// How far a cursor is from its branch's head.
struct Lag {
  std::string branch;
  std::string commit_id;  ///< The last one that it covers.
  std::uint64_t commits_behind = 0;
  std::optional<std::int64_t> oldest_unread_at;  ///< Unix microseconds.
  std::optional<std::string> gap_commit_id;      ///< The first unread commit that is reclaimed.
};

[[nodiscard]] Lag lag_of(Graph& graph, const std::string& cursor);

}  // namespace omnigraph
