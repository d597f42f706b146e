#pragma once

#include <map>
#include <memory>
#include <optional>

#include "lib/io/sorter.hpp"
#include "lib/replica/replica.hpp"
#include "store/connection/sqlite.hpp"

namespace omnigraph::replica {

/// Binds a value of canonical JSON as its column holds it. `scratch` must outlive the step.
void bind_sqlite_value(store::Statement& statement, int index, std::string_view value,
                       const ValueType& type, std::string& scratch);

/// Applies changes to SQLite's tables, a statement each.
class SqliteRows final : public RowWriter {
 public:
  /// `db` may get another connection after any `forget_tables`.
  explicit SqliteRows(const std::unique_ptr<store::Database>& db) : db_{db} {}

  void begin_refill(const Table& table, bool is_new) override;
  void write(const TypeTables& target, Op op, std::string_view id, Image image,
             const Stamp& stamp) override;
  void end_block() override { flush(); }
  void flush() override;
  void forget_tables() noexcept override;

 private:
  struct Statements {
    const Table* table;
    store::Statement put;     ///< The row, or in a history table a version.
    store::Statement remove;  ///< In a history table it closes the open version.
  };

  Statements& statements_for(const Table& table);
  /// Returns the last parameter that it bound.
  int bind_row(Statements& statements, std::string_view id, Image image);
  void put_or_postpone(Statements& statements, std::string_view id, Image image);

  const std::unique_ptr<store::Database>& db_;
  std::map<std::string, Statements, std::less<>> statements_;  ///< By table name.
  Fields fields_;
  std::vector<std::string> decoded_;
  std::optional<Sorter> postponed_;
};

}  // namespace omnigraph::replica
