#pragma once

#include <vector>

#include "lib/import/plan/table.hpp"

namespace omnigraph::importing {

/// Says what each column is by its name: an end, an id, a stored property, a new one, or nothing.
/// A flag about a column goes for the tables that have it, and throws if none has.
void assign_roles(std::vector<Table>& tables, const ImportRequest& request, Remarks& remarks);

/// The error for a column that `table` needs as `what` and lacks.
[[nodiscard]] Error missing_column(const Table& table, std::string_view what, std::string_view name,
                                   std::string_view way_on);

}  // namespace omnigraph::importing
