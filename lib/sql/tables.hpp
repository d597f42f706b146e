#pragma once

#include <vector>

#include "lib/sql/type_life.hpp"
#include "lib/sql/virtual_table.hpp"

namespace omnigraph::sql {

/// Every table of the session's branch. A type's name goes before any of ours.
[[nodiscard]] std::vector<NamedTable> tables_of(Session& session);

[[nodiscard]] VirtualTable state_table(TypeNumber type, Session& session);
[[nodiscard]] VirtualTable history_table(TypeNumber type, Session& session);
[[nodiscard]] VirtualTable changes_table(Session& session);
[[nodiscard]] VirtualTable commits_table(Session& session);

/// Those of a new replica. Then a hidden one for the table's argument, and one for each property
/// that was dropped.
[[nodiscard]] std::vector<TableColumn> state_columns(Session& session, TypeLife& life);
/// Those of a history replica that began at the oldest readable commit.
[[nodiscard]] std::vector<TableColumn> history_columns(Session& session, TypeLife& life);

}  // namespace omnigraph::sql
