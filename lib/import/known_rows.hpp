#pragma once

#include "lib/import/plan/plan.hpp"

/// The rows of a table that equal those of its last import, and so need not be read.
namespace omnigraph::importing {

/// Gives `table` its hashes, unless its files are read in different ways. With `stored`, it leaves
/// in the table's pieces only the rows that `cache` does not know.
void set_known_rows_aside(SurveyedTable& table, const ImportRequest& request,
                          const RowHashCache& cache, State* stored);

/// Hands those hashes to `cache`, once `tx` has the commit.
void keep_known_rows(const PlannedTable& plan, const ImportRequest& request, RowHashCache& cache,
                     Reading& tx, const Commit& commit);

}  // namespace omnigraph::importing
