#pragma once

#include <utility>
#include <vector>

#include "lib/import/plan/table.hpp"
#include "lib/state/state.hpp"

namespace omnigraph::importing {

/// Pairs properties that have lost their column with new columns that agree with them, in nine of
/// ten rows that the table and `stored` share and in which either has a value.
[[nodiscard]] std::vector<std::pair<const Property*, Column*>> find_renames(
    Table& table, State& stored, const std::vector<const Property*>& gone);

}  // namespace omnigraph::importing
