#pragma once

#include <memory>

#include "lib/replica/replica.hpp"
#include "store/connection/sqlite.hpp"

namespace omnigraph::replica {

/// Binds a value of canonical JSON as its column holds it. `scratch` must outlive the step.
void bind_sqlite_value(store::Statement& statement, int index, std::string_view value,
                       const ValueType& type, std::string& scratch);

/// Applies changes to SQLite's tables, a statement each. `db` may get another connection after any
/// `forget_tables`.
[[nodiscard]] std::unique_ptr<RowWriter> make_sqlite_rows(
    const std::unique_ptr<store::Database>& db);

}  // namespace omnigraph::replica
