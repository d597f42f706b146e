#pragma once

#include "lib/upkeep/retention.hpp"

namespace omnigraph {

/// Removes from the log and the indexes what `plan` does not keep, and records that in the journal.
/// Unless it is `for_real`, which needs a Writing, it only counts. `shape`, if given, is the
/// catalog whose dropped slots are erased from what stays.
CleanupResult sweep(Reading& tx, bool for_real, RetentionPlan& plan, const std::string& tool,
                    const std::optional<std::string>& actor, const Catalog* shape = nullptr);

/// Removes what no readable state needs, and makes nothing unreadable.
void sweep_leftovers(Writing& tx);

/// Erases what the newest commit has dropped, and with it every earlier commit.
void erase_dropped_data(Writing& tx, const std::optional<std::string>& actor);

}  // namespace omnigraph
