#pragma once

#include <string>
#include <vector>

#include "lib/state/transaction.hpp"

/// What a graph that `rewrite` made remembers of those before it.
namespace omnigraph {

/// The ids of their root commits, oldest first. Empty for a graph that was never rewritten.
[[nodiscard]] std::vector<std::string> former_roots(Reading& tx);

/// The newest commit that a rewrite has replayed, or none.
[[nodiscard]] store::Seq last_replayed(Reading& tx);

/// Notes that all the commits so far were replayed from `source`.
void remember_former_graph(Writing& tx, Reading& source);

}  // namespace omnigraph
