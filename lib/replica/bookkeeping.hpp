#pragma once

#include <list>
#include <optional>
#include <string>

#include "lib/replica/database.hpp"
#include "omnigraph/consume.hpp"

/// The `_omnigraph_` tables, in which a replica keeps its position and what its other tables mean.
namespace omnigraph::replica {

/// Absent if the database has never been a replica. Throws if the position is lost.
[[nodiscard]] std::optional<std::string> saved_cursor(Database& db);
/// The same, but absent too if it is lost.
[[nodiscard]] std::optional<std::string> cursor_if_any(Database& db);
/// The saved cursor, and how the latest run took changes of schema.
[[nodiscard]] std::optional<SavedPosition> saved_position(Database& db);
/// That, and any damage to its tables: what `changes status` is told.
[[nodiscard]] std::optional<SavedPosition> examined_position(Database& db);
/// Notes for `changes status` which changes of schema the replica is run to follow.
void save_schema_changes(Database& db, SchemaChanges followed);

/// For a new table of ours that has no primary key.
void identify_rows(Database& db, std::string_view table);

struct Mapping {
  std::list<Table> tables;  ///< Those that are as they were left.
  /// Why the position no longer describes the tables, if it does not.
  std::optional<std::string> damage;
  bool changed = false;  ///< Since it was loaded or saved.

  [[nodiscard]] static Mapping load(Database& db);
  /// Also reads each table's definition, and creates the bookkeeping that is missing.
  void save(Database& db);
  [[nodiscard]] bool keeps_history() const;
};

/// Requires a saved Mapping.
void save_cursor(Database& db, const std::string& cursor);

}  // namespace omnigraph::replica
