#pragma once

#include "lib/upkeep/retention.hpp"
#include "store/position_set.hpp"

namespace omnigraph {

/// The changes of reclaimed commits that no readable state needs under `plan`: those that no such
/// state sees as an entity's newest, and deletes that hide nothing any more.
[[nodiscard]] store::PositionSet find_dead_versions(Reading& tx, RetentionPlan& plan);

/// Erases the holders that no readable state sees.
void erase_dead_holders(Reading& tx, RetentionPlan& plan);

}  // namespace omnigraph
