#pragma once

#include <map>
#include <optional>
#include <vector>

#include "lib/sql/type_life.hpp"
#include "lib/sql/virtual_table.hpp"

namespace omnigraph::sql {

/// Every table of the session's branch. A type's name goes before any of ours.
[[nodiscard]] std::vector<NamedTable> tables_of(Session& session);

[[nodiscard]] VirtualTable state_table(Session& session, TypeNumber type);
[[nodiscard]] VirtualTable history_table(Session& session, TypeNumber type);
[[nodiscard]] VirtualTable changes_table(Session& session);
[[nodiscard]] VirtualTable commits_table(Session& session);

/// The columns of a type's table. The first is `_id`, and the next hold `slots`.
struct EntityColumns {
  std::vector<TableColumn> columns;
  std::vector<Slot> slots;  ///< Last slots, for the columns from 1 on.
  /// By column of a history table, the slots of the properties that came back to it.
  std::multimap<std::size_t, Slot> later_slots;
};

/// Those of a new replica. Then a hidden one for the table's argument, which has no slot of its
/// own, and for each property that was dropped.
[[nodiscard]] EntityColumns state_columns(Session& session, TypeLife& life);
/// Those of a history replica that began at the oldest readable commit, less the last four.
[[nodiscard]] EntityColumns history_columns(Session& session, TypeLife& life);

}  // namespace omnigraph::sql
