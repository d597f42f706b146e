#pragma once

#include "store/commits.hpp"
#include "store/position_set.hpp"

namespace omnigraph::store {

/// The newest version of each entity of one type, as one commit saw them. Cleanup may have
/// reclaimed those that no readable state sees any more.
struct LiveSet {
  Seq seq = Seq::root;
  PositionSet positions;
};

/// The newest one on the chain of `view`. The root's is empty, and always there.
[[nodiscard]] LiveSet newest_live_set(Database& db, const View& view, TypeNumber type);

/// Saves the one at `commit`. Earlier ones stay, for reading the past: each is small beside the
/// changes that made the next one worth saving.
void save_live_set(Database& db, const CommitRow& commit, TypeNumber type, PositionSet& positions);

/// Erases those whose commit has no readable graph.
void erase_stale_live_sets(Database& db);
void erase_all_live_sets(Database& db);

}  // namespace omnigraph::store
