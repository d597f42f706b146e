#pragma once

#include "lib/rewrite/mended_state.hpp"
#include "lib/rewrite/misfits.hpp"
#include "lib/rewrite/row_ids.hpp"
#include "lib/state/touched.hpp"
#include "lib/write/write_path.hpp"

namespace omnigraph::rewriting {

/// One commit of a replay, and the two old graphs that it leads between.
struct ReplayedCommit {
  Write& write;  ///< Its base holds `before`, and its schema is that of `after`.
  MendedState& before;
  MendedState& after;
  TouchedEntities& touched;  ///< What the old graph changed between the two.
  RowIds& row_ids;
  Misfits& misfits;
};

/// Puts what makes the new graph `after`. That costs what the old graph changed, but for a type
/// whose mapping does not carry over.
void put_changes(const ReplayedCommit& commit);

}  // namespace omnigraph::rewriting
