#pragma once

#include <set>
#include <string>

#include "lib/replica/bookkeeping.hpp"

namespace omnigraph::replica {

/// What the store has erased, and so must leave the replica too.
struct Erasure {
  std::set<std::string> type_ids;  ///< These types, or their dropped properties.
  /// Also whatever else the block takes away, since a hard drop hides the ones before it.
  bool covers_gap = false;
  bool everything = false;  ///< The history was rewritten, so nothing of the old one may stay.

  [[nodiscard]] bool any() const { return everything || !type_ids.empty(); }
};

/// What the hard drops among a block's steps erase.
[[nodiscard]] Erasure erasure_in(const Block& block);

struct BaselinePlan {
  std::string commit;  ///< Empty for the head.
  Erasure erasure;
};

/// Which baseline a replica needs, where its consumer would take that of `proposed`. Throws if a
/// rewrite means that history must be rebuilt, and that would lose versions.
[[nodiscard]] BaselinePlan plan_baseline(Replica& db, const Mapping& mapping,
                                         const ReplicaOptions& options, FeedSource& source,
                                         const Scope& scope, const std::string& proposed);

}  // namespace omnigraph::replica
