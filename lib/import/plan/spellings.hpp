#pragma once

#include "lib/import/plan/table.hpp"

namespace omnigraph::importing {

/// Settles each column's decimal mark and order of day and month, from the flags, the notes and
/// the values, and keeps an order that the values show. Afterwards a column is `unsettled` only
/// where nothing tells. That throws if its type needs to know.
void settle_spellings(Table& table, const ImportRequest& request, Remarks& remarks);

}  // namespace omnigraph::importing
