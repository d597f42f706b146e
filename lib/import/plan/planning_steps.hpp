#pragma once

#include <string>
#include <utility>
#include <vector>

#include "lib/import/plan/plan.hpp"

/// The steps of `plan_import`, in their order. Each fills in its part of the drafts.
namespace omnigraph::importing {

/// Says what each column is by its name: an end, an id, a stored property, a new one, or nothing.
/// A flag about a column goes for the tables that have it, and throws if none has.
[[nodiscard]] std::vector<PlannedTable> assign_roles(const std::vector<SurveyedTable>& tables,
                                                     const ImportRequest& request,
                                                     const Catalog& catalog);

/// Marks the key's columns: a stored type's, those of --key or of the source, or else a guess.
void find_keys(std::vector<PlannedTable>& drafts, const ImportRequest& request, KeyProof proof);

/// Settles each column's decimal mark and order of day and month. Throws where a type needs to
/// know, and nothing tells.
void settle_spellings(PlannedTable& draft, const ImportRequest& request);

/// Declares a table that the store lacks.
void declare_type(PlannedTable& draft);
/// Alters a stored type to take its table. Throws, with every difference and the ways on, if that
/// is more than the request allows.
void follow_drift(PlannedTable& draft, State& stored, const ImportRequest& request);

// What the steps share.

/// The property for a column that is new, or that has had no value so far.
[[nodiscard]] Property property_for(PlannedTable& draft, const PlannedColumn& column);

/// The error for a column that `table` needs as `what` and lacks.
[[nodiscard]] Error missing_column(const SurveyedTable& table, std::string_view what,
                                   std::string_view name, std::string_view hint);

/// Up to three cells of `column` with any of the `wanted` shapes, as in `line 3 of a.csv: 'x'`.
[[nodiscard]] std::vector<std::string> sample_cells(const PlannedTable& draft,
                                                    const PlannedColumn& column, Shapes wanted);

/// Whether two different numbers of `column` are the same F64.
[[nodiscard]] bool has_numbers_that_merge(const PlannedTable& draft, const PlannedColumn& column);

/// Those of `properties` that have a value in each row that the table and `stored` share; none, if
/// they share no row.
[[nodiscard]] std::vector<const Property*> had_by_all_shared_rows(
    const PlannedTable& draft, State& stored, std::vector<const Property*> properties);

/// Pairs properties that are `gone` with the places of new columns that agree with them, in nine of
/// ten rows that the table and `stored` share and in which either has a value.
[[nodiscard]] std::vector<std::pair<const Property*, std::size_t>> find_renames(
    const PlannedTable& draft, State& stored, const std::vector<const Property*>& gone);

}  // namespace omnigraph::importing
