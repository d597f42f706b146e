#pragma once

#include <list>
#include <optional>
#include <string>

#include "lib/replica/replica.hpp"
#include "omnigraph/consume.hpp"

/// The `_omnigraph_` tables, in which a replica keeps its position and what its other tables mean.
namespace omnigraph::replica {

/// Absent if the database has never been a replica. Throws if the position is lost.
[[nodiscard]] std::optional<std::string> saved_cursor(Replica& db);
/// The same, but absent too if it is lost.
[[nodiscard]] std::optional<std::string> cursor_if_any(Replica& db);
/// What `changes status` is told. Requires a transaction, or a consumer's step between two queries
/// would look like damage.
[[nodiscard]] std::optional<SavedPosition> saved_position(Replica& db);

/// For a new table of ours that has no primary key.
void identify_rows(Replica& db, std::string_view table);

struct Mapping {
  std::list<Table> tables;  ///< Those that are as they were left.
  /// Why the position no longer describes the tables, if it does not.
  std::optional<std::string> damage;
  bool stops_at_boundaries = false;  ///< The latest run did not follow every change of schema.
  bool changed = false;              ///< Since it was loaded or saved.

  [[nodiscard]] static Mapping load(Replica& db);
  /// Also reads each table's definition, and creates the bookkeeping that is missing.
  void save(Replica& db);
  [[nodiscard]] bool keeps_history() const;
};

/// Requires a saved Mapping.
void save_cursor(Replica& db, const std::string& cursor);

}  // namespace omnigraph::replica
