#include "lib/replica/sqlite/sqlite_rows.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <map>
#include <optional>
#include <variant>

#include "lib/io/sorter.hpp"
#include "lib/replica/sqlite/sqlite_dialect.hpp"

namespace omnigraph::replica {
namespace {

class SqliteRows final : public RowWriter {
 public:
  explicit SqliteRows(const std::unique_ptr<store::Database>& db) : db_{db} {}

  void begin_refill(const Table& table, bool is_new) override {
    if (!is_new) db_->execute("DELETE FROM " + sql_name(table.name));
  }

  void write(const TypeTables& target, Op op, std::string_view id, Image image,
             const Stamp& stamp) override {
    Statements& current = statements_for(*target.table);
    if (op == Op::remove) {
      current.remove.with(id).step();
    } else {
      put_or_postpone(current, id, image);
    }
    if (target.history == nullptr) return;
    Statements& history = statements_for(*target.history);
    history.remove.with(id, stamp.time, stamp.commit_id).step();
    if (op == Op::remove) return;
    const int last = bind_row(history, id, image);
    history.put.bind(last + 1, stamp.time);
    history.put.bind(last + 2, stamp.commit_id);
    history.put.step();
  }

  void end_block() override { flush(); }

  void flush() override {
    if (!postponed_) return;
    for (auto row = postponed_->read(); row.next();) {
      const std::size_t end = row.key().find('\0');
      Statements& statements = statements_.find(row.key().substr(0, end))->second;
      bind_row(statements, row.key().substr(end + 1), row.value());
      statements.put.step();
    }
    postponed_.reset();
  }

  void forget_tables() noexcept override {
    statements_.clear();
    postponed_.reset();
  }

 private:
  struct Statements {
    const Table* table;
    store::Statement put;     ///< The row, or in a history table a version.
    store::Statement remove;  ///< In a history table it closes the open version.
  };

  Statements& statements_for(const Table& table) {
    if (const auto found = statements_.find(table.name); found != statements_.end())
      return found->second;
    decoded_.resize(std::max(decoded_.size(), table.columns.size() + 2));
    const bool history = table.role == Table::Role::history;
    const std::string name = sql_name(table.name);
    const std::string updates = table.for_columns("{0} = excluded.{0}");
    std::string put =
        fmt::format("INSERT INTO {} ({}{}{}) VALUES (?{}{})", name, table.key(),
                    table.for_columns("{0}"), history ? ", _valid_from, _commit_from" : "",
                    table.for_columns("?"), history ? ", ?, ?" : "");
    if (!history) {
      put += fmt::format(" ON CONFLICT ({}) DO {}", table.key(),
                         updates.empty() ? "NOTHING" : "UPDATE SET" + updates.substr(1));
    }
    const std::string remove = history
                                   ? "UPDATE " + name +
                                         " SET _valid_to = ?2, _commit_to = ?3"
                                         " WHERE _id = ?1 AND _commit_to IS NULL"
                                   : fmt::format("DELETE FROM {} WHERE {} = ?1", name, table.key());
    Statements made{&table, db_->prepare(put), db_->prepare(remove)};
    return statements_.emplace(table.name, std::move(made)).first->second;
  }

  // Returns the last parameter that it bound.
  int bind_row(Statements& statements, std::string_view id, Image image) {
    fields_.split(image);
    statements.put.with(id);
    std::size_t index = 1;
    for (const Column& column : statements.table->columns) {
      if (!column.slot) continue;
      ++index;
      bind_sqlite_value(statements.put, static_cast<int>(index), fields_[*column.slot], column.type,
                        decoded_[index]);
    }
    return static_cast<int>(index);
  }

  // SQLite checks a unique index at each row, while the value's old holder may give it up later in
  // the block. So the row goes, which frees its own values too, and comes back at the block's end.
  void put_or_postpone(Statements& statements, std::string_view id, Image image) {
    bind_row(statements, id, image);
    try {
      statements.put.step();
      return;
    } catch (const Error&) {
      if (sqlite3_extended_errcode(db_->handle()) != SQLITE_CONSTRAINT_UNIQUE ||
          sqlite3_get_autocommit(db_->handle()) != 0) {
        throw;
      }
    }
    statements.remove.with(id).step();
    if (!postponed_) postponed_.emplace(std::size_t{8} << 20);
    postponed_->add(fmt::format("{}{}{}", statements.table->name, '\0', id), image);
  }

  const std::unique_ptr<store::Database>& db_;
  std::map<std::string, Statements, std::less<>> statements_;  ///< By table name.
  Fields fields_;
  std::vector<std::string> decoded_;
  std::optional<Sorter> postponed_;
};

}  // namespace

void bind_sqlite_value(store::Statement& statement, int index, std::string_view value,
                       const ValueType& type, std::string& scratch) {
  std::visit(
      [&]<class Held>(const Held& held) {
        if constexpr (std::is_same_v<Held, std::monostate>) {
          statement.bind(index, std::nullopt);
        } else {
          statement.bind(index, held);
        }
      },
      sqlite_value(value, type, scratch));
}

std::unique_ptr<RowWriter> make_sqlite_rows(const std::unique_ptr<store::Database>& db) {
  return std::make_unique<SqliteRows>(db);
}

}  // namespace omnigraph::replica
