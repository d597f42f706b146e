#pragma once

#include <functional>

#include "lib/upkeep/retention.hpp"

namespace omnigraph {

/// Removes from the log and the indexes what `plan` does not keep, and records that in the journal.
/// Unless it is `for_real`, which needs a Writing, it only counts. `shape`, if given, is the
/// catalog whose dropped slots are erased from what stays.
CleanupResult sweep(Reading& tx, bool for_real, RetentionPlan& plan, const std::string& tool,
                    const std::optional<std::string>& actor, const Catalog* shape = nullptr);

/// Gives each commit the retention that `becomes` names, and removes what no readable state needs
/// then. It leaves no event in the journal.
void reclaim(Writing& tx, const std::function<store::Retention(store::Seq)>& becomes);

/// Removes what no readable state needs, and makes nothing unreadable.
void sweep_leftovers(Writing& tx);

/// Erases what the newest commit has dropped, and with it every earlier commit.
void erase_dropped_data(Writing& tx, const std::optional<std::string>& actor);

}  // namespace omnigraph
