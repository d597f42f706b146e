#pragma once

#include "lib/replica/database.hpp"

/// Brings the columns of one table in line with its type.
namespace omnigraph::replica {

/// How a table's columns are told to belong to a type's properties.
enum class Pairing : std::uint8_t {
  by_slot,
  by_name,  ///< The table was made for another type, or the source has no lasting slots.
};

/// The columns of a table that is yet to be created. Throws if they are too many.
void lay_out_columns(const Dialect& dialect, Table& table, const Type& type);

/// Whether the table has a column for each property, of its name and type, and no other.
[[nodiscard]] bool has_shape_of(const Table& table, const Type& type, Pairing pairing);

/// Drops, converts, renames and adds columns, however many steps lie between the two. A column
/// keeps its name for as long as its property does. A history table loses no column.
void reshape_columns(Database& db, Table& table, const Type& type, Pairing pairing, bool force);

}  // namespace omnigraph::replica
