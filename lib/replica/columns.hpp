#pragma once

#include "lib/replica/replica.hpp"

/// Brings the columns of one table in line with its type.
namespace omnigraph::replica {

/// How a table's columns are told to belong to a type's properties.
enum class Pairing : std::uint8_t {
  by_slot,
  by_name,  ///< The table was made for another type, or the source has no lasting slots.
  afresh,   ///< By name, in an empty table whose columns are to be named as a new one's would.
};

/// The columns that a table has before `plan_columns` gives it any: an edge's ends.
[[nodiscard]] std::vector<Column> end_columns(Kind kind);

/// Whether the table has a column for each property, of its name and type, and no other.
[[nodiscard]] bool has_shape_of(const Table& table, const Type& type, Pairing pairing);

/// Gives `table` the columns for `type`, however many steps lie between the two, and returns what
/// the database must do to match. A column keeps its name for as long as its property does.
/// A history table keeps the column of a dropped property, unless it is to `erase`, and uses it
/// again if a property of that name and type comes back. `db` has the table's rows, and is null
/// if there are none. Throws if the columns are too many.
ColumnPlan plan_columns(const Dialect& dialect, Replica* db, Table& table, const Type& type,
                        Pairing pairing = Pairing::by_slot, bool erase = false);

}  // namespace omnigraph::replica
