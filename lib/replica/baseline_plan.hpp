#pragma once

#include <map>
#include <optional>
#include <string>

#include "lib/replica/bookkeeping.hpp"

namespace omnigraph::replica {

/// What the store has erased, and so must leave the replica too.
struct Erasure {
  /// By id, each type that hard drops have hit, as the last one left it. Absent if it went whole.
  std::map<std::string, std::optional<Type>> hard_drops;
  bool everything = false;  ///< The history was rewritten, so nothing of the old one may stay.

  [[nodiscard]] bool any() const { return everything || !hard_drops.empty(); }
  /// Adds the hard drops among a block's steps, for the types that have none yet.
  void add_drops_in(const Block& block);
};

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
