#pragma once

#include "lib/import/plan/plan.hpp"

/// The titles and totals of a stored type's files, which may be missing one night, or new.
namespace omnigraph::importing {

/// Throws if --skip or --skip-last would hide a row, or if totals would be taken for one.
void check_left_out_lines(PlannedTable& draft, State& stored, const ImportRequest& request);

/// Notes how the lines began that the two flags left out, so that the next import knows them.
void remember_left_out_lines(Writing& tx, const SurveyedTable& table, const Type& type);

}  // namespace omnigraph::importing
