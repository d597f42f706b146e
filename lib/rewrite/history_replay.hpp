#pragma once

#include "lib/state/transaction.hpp"
#include "omnigraph/upkeep.hpp"

namespace omnigraph::rewriting {

/// Writes the mended history of `source` into `target`, which has nothing but its tables yet.
/// Throws if a choice is wrong or the data does not fit; `target` must then not be committed.
void replay_history(Reading& source, Writing& target, const RewriteRequest& request);

}  // namespace omnigraph::rewriting
