#pragma once

#include "lib/cursor/paging.hpp"
#include "lib/state/selection.hpp"
#include "lib/state/transaction.hpp"

namespace omnigraph {

/// Throws unless the filter follows every change of schema between two commits.
void require_no_boundary(Reading& tx, const store::CommitRow& from, const store::CommitRow& to,
                         const Filter& filter = {});

/// Sends the net steps and changes between two commits as one block, also across boundaries.
/// Both images of a change are in the schema of `to`. The entities of a type that `to` lacks are
/// deletes, unless the block has the step that drops it.
///
/// It begins at the entity key `start`. If the budget ends first, it returns the key to go on from.
std::optional<std::string> diff_states(Reading& tx, const store::CommitRow& from,
                                       const store::CommitRow& to, const Selection& selection,
                                       ChangeSink& sink, PageBudget budget = PageBudget{},
                                       std::string_view start = {});

}  // namespace omnigraph
