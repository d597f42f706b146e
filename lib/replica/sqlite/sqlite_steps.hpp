#pragma once

#include <span>

#include "lib/replica/replica.hpp"
#include "store/connection/sqlite.hpp"

/// The changes of schema in a SQLite replica, as `Replica` describes them.
namespace omnigraph::replica {

[[nodiscard]] Replica::Rows sqlite_rows_of(store::Statement statement);

void alter_sqlite_table(store::Database& db, const Table& table, const std::string& sql,
                        bool force);
void reshape_sqlite_tables(store::Database& db, std::span<const ColumnPlan> plans, bool force);
void scan_sqlite_values(store::Database& db, const Table& table, std::span<const Column> columns,
                        const Replica::ValueVisitor& visit);

}  // namespace omnigraph::replica
