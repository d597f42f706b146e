#pragma once

#include <set>

#include "lib/state/transaction.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::rewriting {

/// The commits that the request drops. Throws for one that cannot go. Each of the rest is followed
/// by one commit at most, on its own branch, which its changes fold into.
[[nodiscard]] std::set<store::Seq> dropped_commits(Reading& tx, const RewriteRequest& request);

}  // namespace omnigraph::rewriting
