#pragma once

#include <map>
#include <set>

#include "lib/state/log_merge.hpp"

namespace omnigraph {

/// The entities that may differ between states: those that the commits between them changed.
class TouchedEntities {
 public:
  explicit TouchedEntities(Reading& tx) : tx_{tx} {}

  /// Both commits must have a graph that is readable, at least for merging.
  void add_between(const store::CommitRow& a, const store::CommitRow& b);
  /// Adds all that two first-parent chains have changed since they parted, which may be more.
  void add_chains_apart(const store::View& a, const store::View& b);

  /// Hands over where those of one type are in the log, for a LogMerge.
  [[nodiscard]] store::PositionSet take(TypeNumber type) { return std::move(positions_[type]); }
  /// The same as their ids, in order.
  [[nodiscard]] LogMerge take_ids(TypeNumber type) {
    return {tx_, type, take(type), LogMerge::Want::ids};
  }

 private:
  void add(const store::CommitRow& commit);
  [[nodiscard]] bool add_path(store::Seq ancestor, store::Seq descendant);

  Reading& tx_;
  std::map<TypeNumber, store::PositionSet> positions_;
  std::set<std::pair<store::Seq, store::Seq>> paths_;  ///< Those that are added already.
};

}  // namespace omnigraph
