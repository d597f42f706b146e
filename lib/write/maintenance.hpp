#pragma once

#include <cstdint>

#include "lib/graph.hpp"

namespace omnigraph {

struct Compaction {
  std::uint64_t bytes_before = 0;
  std::uint64_t bytes_after = 0;
};

/// Gives the store's free pages back to the file system.
Compaction optimize(Graph& graph);

/// Durably replaces `out` with a consistent copy of the store, while others go on using it.
/// Returns the size of the copy.
std::uint64_t backup(Graph& graph, const Path& out);

}  // namespace omnigraph
