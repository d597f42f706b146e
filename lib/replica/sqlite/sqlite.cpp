#include "lib/replica/sqlite/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>

#include "lib/consume/cursor_file.hpp"
#include "lib/replica/bookkeeping.hpp"
#include "lib/replica/sqlite/sqlite_dialect.hpp"
#include "lib/replica/sqlite/sqlite_file.hpp"
#include "lib/replica/sqlite/sqlite_rows.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "store/base/warning.hpp"

namespace omnigraph::replica {
namespace {

/// Sets one of SQLite's switches for as long as it lives.
class Switched {
 public:
  Switched(store::Database& db, int option, bool on) : handle_{db.handle()}, option_{option} {
    sqlite3_db_config(handle_, option_, -1, &before_);
    sqlite3_db_config(handle_, option_, on ? 1 : 0, nullptr);
  }
  Switched(const Switched&) = delete;
  Switched& operator=(const Switched&) = delete;
  ~Switched() { sqlite3_db_config(handle_, option_, before_, nullptr); }

 private:
  sqlite3* handle_;
  int option_;
  int before_ = 0;
};

class SqliteDatabase final : public Database {
 public:
  /// To read only.
  explicit SqliteDatabase(const Path& path)
      : path_{std::filesystem::canonical(path)},
        file_{path_, SqliteFile::Use::read, default_patience} {}
  SqliteDatabase(const Path& path, const ReplicaOptions& options)
      : lock_{std::in_place, path},
        path_{resolve_destination(path)},
        file_{path_, SqliteFile::Use::write, options.patience, options.file_mode} {}

  [[nodiscard]] const Dialect& dialect() const override { return sqlite_dialect; }
  [[nodiscard]] std::string label() const override { return path_; }
  [[nodiscard]] std::string qualified(std::string_view name) const override {
    return sql_name(name);
  }

  bool refresh() override {
    if (lock_) lock_->renew();
    if (!file_.disturbed()) {
      file_.checkpoint();
      return false;
    }
    rows_.reset();
    file_.reopen();
    return true;
  }

  void begin() override { db().run("BEGIN IMMEDIATE"); }

  void commit() override {
    if (lock_) lock_->require();
    file_.require_in_place();
    db().run("COMMIT");
    file_.checkpoint();
  }

  void rollback() noexcept override {
    rows_.reset();
    file_.rollback();
  }

  void execute(const std::string& sql) override { db().execute(sql); }

  Rows query(const std::string& sql) override {
    Rows rows;
    for (auto row = db().prepare(sql); row.step();) {
      auto& values = rows.emplace_back();
      for (int i = 0; i < row.columns(); ++i) values.push_back(row.text(i));
    }
    return rows;
  }

  bool has_table(std::string_view name) override {
    return db().integer("SELECT 1 FROM pragma_table_info(?1)", name) != 0;
  }

  std::map<std::string, std::string> definitions() override {
    std::map<std::string, std::string> all;
    for (auto& row : query("SELECT name, sql FROM sqlite_schema WHERE type != 'trigger'"))
      all[lowered(row[0])] = std::move(row[1]);
    return all;
  }

  void alter(const Table& table, const std::string& sql, bool force) override {
    const auto refusal = refusal_of(sql);
    if (!refusal) return;
    if (!force) throw obstacle(table, *refusal);
    alter_regardless(table, sql, *refusal);
  }

  void drop_column(const Table& table, const Column& column, bool force) override {
    const std::string sql =
        fmt::format("ALTER TABLE {} DROP COLUMN {}", sql_name(table.name), sql_name(column.name));
    const auto refusal = refusal_of(sql);
    if (!refusal) return;
    if (!force) throw obstacle(table, *refusal);
    const Rows attached = query(
        fmt::format("SELECT type, name, sql FROM sqlite_schema WHERE tbl_name = {} COLLATE NOCASE"
                    " AND type IN ('index', 'trigger') AND sql NOT NULL",
                    sql_text(table.name)));
    for (const auto& row : attached) execute(fmt::format("DROP {} {}", row[0], sql_name(row[1])));
    if (const auto by_others = refusal_of(sql)) alter_regardless(table, sql, *by_others);
    for (const auto& row : attached) {
      if (restore(table, row[0], row[1], row[2])) continue;
      warn(fmt::format("removed {} '{}' from the replica, since {}.{} is dropped; it was: {}",
                       row[0], row[1], table.type_name, column.property, row[2]));
    }
  }

  // ALTER TABLE changes no type. A column that is null in every row is stored alike under any, and
  // for such a change SQLite's manual has the definition edited. So all that uses it stays.
  void retype_column(const Table& table, const Column& column, const ValueType& type) override {
    const Switched quiet{db(), SQLITE_DBCONFIG_ENABLE_TRIGGER, false};
    execute(fmt::format("UPDATE {0} SET {1} = NULL WHERE {1} NOT NULL", sql_name(table.name),
                        sql_name(column.name)));
    std::vector<std::string> parts;
    for (const auto& row : columns_of(table)) {
      const std::string declared =
          row[0] == column.name ? sqlite_dialect.column_type(type) : row[1];
      parts.push_back(fmt::format("{}{}{}{}{}", sql_name(row[0]), declared.empty() ? "" : " ",
                                  declared, row[2] == "0" ? "" : " PRIMARY KEY",
                                  row[3] == "0" ? "" : " NOT NULL"));
    }
    const std::int64_t version = db().integer("PRAGMA schema_version");
    const Switched writable{db(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, true};
    db().run("UPDATE sqlite_schema SET sql = ?2 WHERE type = 'table' AND name = ?1", table.name,
             fmt::format("CREATE TABLE {} ({})", sql_name(table.name), joined(parts, ", ")));
    execute(fmt::format("PRAGMA schema_version = {}; PRAGMA writable_schema = RESET", version + 1));
  }

  void stage_values(const Table& table, const Column& column, const ValueType& type,
                    const Converter& convert) override {
    execute(
        "DROP TABLE IF EXISTS temp._omnigraph_staged;"
        "CREATE TEMP TABLE _omnigraph_staged (row INTEGER PRIMARY KEY, value)");
    auto insert = db().prepare("INSERT INTO temp._omnigraph_staged VALUES (?1, ?2)");
    std::string scratch;
    for (auto row = db().prepare(fmt::format("SELECT {2}, {1} FROM {0} WHERE {1} NOT NULL",
                                             sql_name(table.name), sql_name(column.name),
                                             rowid_of(table)));
         row.step();) {
      const std::string value = convert(json_in(row, column.type));
      bind_sqlite_value(insert.with(row.integer(0)), 2, value, type, scratch);
      insert.step();
    }
  }

  void fill_column(const Table& table, const Column& column) override {
    // A step is no change, so the user's triggers are not told of one.
    const Switched quiet{db(), SQLITE_DBCONFIG_ENABLE_TRIGGER, false};
    execute(fmt::format(
        "UPDATE {} AS t SET {} = s.value FROM temp._omnigraph_staged AS s WHERE s.row = t.{};"
        "DELETE FROM temp._omnigraph_staged",
        sql_name(table.name), sql_name(column.name), rowid_of(table)));
  }

  void begin_refill(const Table& table, bool is_new) override {
    if (!is_new) execute("DELETE FROM " + sql_name(table.name));
  }

  void write(const TypeTables& target, Op op, std::string_view id, Image image,
             const Stamp& stamp) override {
    if (!rows_) rows_.emplace(db());
    rows_->write(target, op, id, image, stamp);
  }

  void end_block() override { flush(); }
  void flush() override {
    if (rows_) rows_->end_block();
  }
  void forget_tables() noexcept override { rows_.reset(); }

 private:
  store::Database& db() { return file_.db(); }

  Rows columns_of(const Table& table) {
    return query(fmt::format(R"(SELECT name, type, pk, "notnull" FROM pragma_table_info({}))",
                             sql_text(table.name)));
  }

  // A property may have taken any of its three names.
  static std::string_view rowid_of(const Table& table) {
    for (const std::string_view name : {"_rowid_", "rowid"}) {
      const auto hides = [&](const Column& column) { return lowered(column.name) == name; };
      if (std::ranges::none_of(table.columns, hides)) return name;
    }
    return "oid";
  }

  static std::string json_in(const store::Statement& row, const ValueType& type) {
    if (type.is_array() || type.is_integer()) return row.text(1);
    if (type.scalar == Scalar::boolean) return row.integer(1) != 0 ? "true" : "false";
    return type.is_number() ? fmt::format("{}", row.real(1)) : json_string(row.bytes(1));
  }

  // SQLite's reason, if it refuses `sql` for what it says, and not for the state of the disk.
  std::optional<std::string> refusal_of(const std::string& sql) {
    std::optional<std::string> refusal;
    // A DROP COLUMN that fails on a view has already changed the table's definition.
    execute("SAVEPOINT attempt");
    try {
      execute(sql);
    } catch (const Error&) {
      if (sqlite3_errcode(db().handle()) != SQLITE_ERROR) throw;
      refusal = sqlite3_errmsg(db().handle());
      execute("ROLLBACK TO attempt");
    }
    execute("RELEASE attempt");
    return refusal;
  }

  static NeedsBaseline obstacle(const Table& table, const std::string& refusal) {
    return NeedsBaseline{
        {ErrorKind::conflict,
         fmt::format("cannot alter the replica's table for type '{}': {}", table.type_name,
                     refusal),
         "drop or change what stands in the way, or run it with --on-gap baseline"}};
  }

  // With this switch, ALTER TABLE passes over the views and triggers that it would break.
  void alter_regardless(const Table& table, const std::string& sql, const std::string& refusal) {
    const Switched writable{db(), SQLITE_DBCONFIG_WRITABLE_SCHEMA, true};
    execute(sql);
    warn(fmt::format("the replica's table for type '{}' was altered in spite of an {}",
                     table.type_name, refusal));
  }

  // False if the index or trigger no longer fits its table.
  bool restore(const Table& table, const std::string& kind, const std::string& name,
               const std::string& sql) {
    // Otherwise a quoted name that is gone would pass for a string.
    const Switched strict{db(), SQLITE_DBCONFIG_DQS_DDL, false};
    if (refusal_of(sql)) return false;
    std::vector<std::string> updates;
    for (const auto& row : columns_of(table)) updates.push_back(sql_name(row[0]) + " = NULL");
    // A trigger is only checked when a statement that fires it is compiled.
    if (!refusal_of(fmt::format("EXPLAIN INSERT INTO {0} DEFAULT VALUES; EXPLAIN DELETE FROM {0};"
                                "EXPLAIN UPDATE {0} SET {1}",
                                sql_name(table.name), joined(updates, ", ")))) {
      return true;
    }
    execute(fmt::format("DROP {} {}", kind, sql_name(name)));
    return false;
  }

  std::optional<PositionLock> lock_;
  Path path_;
  SqliteFile file_;
  std::optional<SqliteRows> rows_;
};

}  // namespace

std::optional<SavedPosition> read_sqlite_position(const Path& file) {
  SqliteDatabase db{file};
  // In one transaction, or a consumer's step between two queries would look like damage.
  db.execute("BEGIN");
  return examined_position(db);
}

}  // namespace omnigraph::replica

namespace omnigraph {

std::unique_ptr<Sink> make_sqlite_sink(const Path& file, const ReplicaOptions& options) {
  return replica::make_sink(
      options, [&] { return std::make_unique<replica::SqliteDatabase>(file, options); });
}

std::unique_ptr<Sink> make_replica_sink(const Path& file, const Filter& filter) {
  return make_sqlite_sink(file, {.filter = filter});
}

}  // namespace omnigraph
