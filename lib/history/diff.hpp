#pragma once

#include <optional>
#include <string>
#include <vector>

#include "lib/feed/change.hpp"
#include "lib/graph.hpp"

namespace omnigraph {

namespace store {
struct CommitRow;
}

struct DiffRequest {
  std::string from;                 ///< A commit, or a whole range: `A..B` or `A...B`.
  std::optional<std::string> to;    ///< Absent after a range, and otherwise HEAD by default.
  std::string branch{main_branch};  ///< What HEAD means.
  Filter filter;
};

/// Sends the net changes between two retained commits as one block.
/// Throws if a schema boundary lies between them.
void diff(Graph& graph, const DiffRequest& request, ChangeSink& sink);

/// The same inside a transaction, and across boundaries: both sides are read in the shape that
/// `to` gives them, and the entities of a type that it lacks are deletes.
void diff_states(Graph& graph, const store::CommitRow& from, const store::CommitRow& to,
                 const Filter& filter, ChangeSink& sink);

/// Throws if a schema boundary lies between two commits.
void require_no_boundary(Graph& graph, const store::CommitRow& from, const store::CommitRow& to);

}  // namespace omnigraph
