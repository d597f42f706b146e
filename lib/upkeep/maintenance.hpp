#pragma once

#include <cstdint>

#include "lib/state/graph.hpp"

namespace omnigraph {

struct Compaction {
  std::uint64_t bytes_before = 0;
  std::uint64_t bytes_after = 0;
};

/// Gives the store's free pages back to the file system, and brings a store that was made in
/// format 1 to the size and the checksums of a new one.
Compaction optimize(Graph& graph);

/// Durably replaces `out` with a consistent copy of the store, while others go on using it.
/// Returns the size of the copy. Throws for a damaged store, or if `out` is a database
/// other than an earlier state of this graph, and leaves `out` as it was.
std::uint64_t backup(Graph& graph, const Path& out);

}  // namespace omnigraph
