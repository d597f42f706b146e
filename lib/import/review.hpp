#pragma once

#include <memory>

#include "lib/import/plan/plan.hpp"
#include "lib/load/load_commit.hpp"

namespace omnigraph::importing {

/// Looks among an import's changes for those that do not come from the file's source: a spreadsheet
/// has respelled its text, or its download was cut off. What it lets pass replaces `remarks`. With
/// `follows`, it lets all pass. The arguments must outlive it.
[[nodiscard]] std::unique_ptr<ChangeReview> review_of(const ImportPlan& plan, Reading& tx,
                                                      RowOrigins& origins, bool follows,
                                                      Remarks& remarks);

/// A file of `table` that has no last line end, where the last dump of its type had one; or null.
[[nodiscard]] const Part* cut_part(Reading& tx, const SurveyedTable& table);
void remember_line_end(Writing& tx, const SurveyedTable& table, const Type& type);

}  // namespace omnigraph::importing
