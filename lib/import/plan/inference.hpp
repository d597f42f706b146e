#pragma once

#include "lib/import/plan/table.hpp"
#include "lib/state/state.hpp"

/// The types of new columns, and of new tables.
namespace omnigraph::importing {

/// The property for a column that is new, or that has had no value so far.
[[nodiscard]] Property property_for(const Table& table, const Column& column, Remarks& remarks);

/// The declaration for a table that the store lacks.
[[nodiscard]] Type new_type_for(const Table& table, const ImportRequest& request, Remarks& remarks);

/// Whether any entity of `type` has a value in `property`, and one for which `test` holds.
[[nodiscard]] bool has_value(State& state, const Type& type, const Property& property,
                             bool (*test)(std::string_view) = nullptr);

/// A column without values is a String for the time being. These two tell it from a String that a
/// person has declared, or that has had values.
void remember_untyped(Writing& tx, const Table& table, const Type& type);
void find_untyped(Reading& tx, State& state, Table& table);

}  // namespace omnigraph::importing
