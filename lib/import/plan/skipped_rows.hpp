#pragma once

#include "lib/import/plan/table.hpp"
#include "lib/state/state.hpp"

namespace omnigraph::importing {

/// On a night when its title is missing, --skip takes the first row of a file that has no header.
/// This tells of skipped lines that look like rows of `type`, and fills the table's `skipped_ids`.
void question_skipped_rows(Table& table, const Catalog& catalog, const Type& type, State& stored,
                           Remarks& remarks);

}  // namespace omnigraph::importing
