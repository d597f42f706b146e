#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "lib/state/graph.hpp"

namespace omnigraph {

/// A commit's changes go only if they are outside every limit that is given.
struct CleanupRequest {
  std::optional<std::uint64_t> keep;  ///< The newest commits of each live branch.
  std::optional<std::chrono::seconds> older_than;
  std::vector<std::string> protected_cursors;  ///< All that these have yet to read stays.
  std::optional<std::string> actor;
  bool confirm = false;  ///< Without it, only counts.
};

struct CleanupResult {
  std::uint64_t commits = 0;
  std::uint64_t bytes = 0;  ///< Of ids and images. Their pages are used again.
  /// For each protected cursor, how many commits that it has yet to read would otherwise go.
  std::vector<std::uint64_t> held_back;
};

/// Reclaims old changes, and never what a live branch needs to be read or merged, or a tag to be
/// read.
CleanupResult cleanup(Graph& graph, const CleanupRequest& request);

/// What a hard drop does after its commit: erases dropped types and properties from the store, and
/// with them every earlier commit. `main` must be the only branch.
void erase_dropped_data(Graph& graph, const std::optional<std::string>& actor);

}  // namespace omnigraph
