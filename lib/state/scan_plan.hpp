#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lib/state/transaction.hpp"
#include "store/position_set.hpp"

namespace omnigraph {

/// Where to read a type's entities at one commit: at least the newest version of each, and no
/// version of a deleted one without its delete.
struct ScanPlan {
  store::PositionSet positions;
  std::uint64_t commits = 0;  ///< How many lie between the commit and the type's newest live set.
};

/// Plans scans at one commit. There are two ways, and neither is always the cheaper:
/// - the type's newest live set, and every change of the commits since;
/// - the version index, which has a row for each entity that ever was.
class ScanPlanner {
 public:
  /// `view` is that of a commit with this `version`, and must outlive the planner.
  ScanPlanner(Reading& tx, const store::View& view, std::int64_t version)
      : tx_{tx}, view_{view}, version_{version}, walked_after_{view.stretches.back().last} {}

  [[nodiscard]] ScanPlan plan(TypeNumber type);

 private:
  struct LoggedRun {
    store::Position first;
    Counts counts;
  };

  [[nodiscard]] std::optional<store::PositionSet> from_index(TypeNumber type,
                                                             std::uint64_t most_steps);
  void walk_back_to(store::Seq after);

  Reading& tx_;
  const store::View& view_;
  std::int64_t version_;
  store::Seq walked_after_;
  std::map<TypeNumber, std::vector<LoggedRun>> runs_;  ///< Of the commits after `walked_after_`.
};

}  // namespace omnigraph
