#pragma once

#include <chrono>
#include <cstdint>
#include <map>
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
  bool confirm = false;           ///< Without it, only counts.
  bool ignore_consumers = false;  ///< Otherwise all that a known consumer has yet to read stays.
};

struct CleanupResult {
  std::uint64_t commits = 0;
  std::uint64_t bytes = 0;  ///< Of ids and images. Their pages are used again.
  /// For each protected cursor, how many commits that it has yet to read would otherwise go.
  std::vector<std::uint64_t> held_back;
  std::map<std::string, std::uint64_t> held_back_by_consumer;  ///< The same for known consumers.
};

/// Reclaims old changes, and never what a live branch needs to be read or merged, or a tag to be
/// read.
CleanupResult cleanup(Graph& graph, const CleanupRequest& request);

}  // namespace omnigraph
