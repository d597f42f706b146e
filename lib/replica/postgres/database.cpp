#include <fmt/format.h>

#include <algorithm>
#include <climits>

#include "lib/replica/bookkeeping.hpp"
#include "lib/replica/postgres/rows.hpp"
#include "lib/text/digest.hpp"
#include "store/base/bytes.hpp"
#include "store/base/warning.hpp"

namespace omnigraph::postgres {
namespace {

using replica::sql_text;

class PostgresDatabase final : public replica::Database {
 public:
  /// Without `patience` it only reads, and takes no lock.
  PostgresDatabase(PostgresSettings settings, std::optional<std::chrono::milliseconds> patience)
      : settings_{std::move(settings)}, patience_{patience} {
    if (settings_.schema.empty() || settings_.schema.size() > postgres::dialect().max_name_bytes)
      throw Error{ErrorKind::usage, "--pg-schema takes a name of 1 to 63 bytes"};
    connect();
  }

  [[nodiscard]] const replica::Dialect& dialect() const override { return postgres::dialect(); }
  [[nodiscard]] std::string label() const override { return postgres_label(settings_.address); }
  [[nodiscard]] std::string qualified(std::string_view name) const override {
    return replica::sql_name(settings_.schema) + "." + replica::sql_name(name);
  }

  bool refresh() override {
    if (connection_->alive()) return false;
    connect();
    return true;
  }

  void begin() override {
    execute("BEGIN ISOLATION LEVEL READ COMMITTED");
    // IF NOT EXISTS would need the right to create one even where it exists.
    if (query("SELECT 1 FROM pg_namespace WHERE nspname = " + sql_text(settings_.schema)).empty())
      execute("CREATE SCHEMA " + replica::sql_name(settings_.schema));
  }

  void commit() override {
    in_bulk([&] { execute("COMMIT"); });
    if (const std::string text = rows_->take_replacements(); !text.empty()) warn(text);
  }

  void rollback() noexcept override {
    connection_->rollback();
    rows_->forget_batch();
  }

  void execute(const std::string& sql) override { connection_->run(sql); }
  Rows query(const std::string& sql) override { return connection_->run(sql); }

  bool has_table(std::string_view name) override {
    return !query(fmt::format("SELECT 1 FROM {} AND relname = {}", relations(), sql_text(name)))
                .empty();
  }

  std::map<std::string, std::string> definitions() override {
    std::map<std::string, std::string> all;
    for (auto& row :
         query("SELECT relname, (SELECT string_agg(quote_ident(attname) || ' ' ||"
               " format_type(atttypid, atttypmod), ', ' ORDER BY attnum) FROM pg_attribute"
               " WHERE attrelid = c.oid AND attnum > 0 AND NOT attisdropped AND c.relkind = 'r') "
               "FROM " +
               relations())) {
      all[std::move(row[0])] = std::move(row[1]);
    }
    return all;
  }

  void alter(const replica::Table& table, const std::string& sql, bool /*force*/) override {
    try {
      execute(sql);
    } catch (const ServerError& error) {
      throw Error{error.kind,
                  fmt::format("{} (in a step of type '{}')", error.what(), table.type_name),
                  error.hint};
    }
  }

  void drop_column(const replica::Table& table, const replica::Column& column,
                   bool force) override {
    const std::string name = qualified(table.name);
    // The server would drop these with the column, and say nothing.
    const Rows bound = query(fmt::format(
        "SELECT DISTINCT pg_describe_object(classid, objid, 0) FROM pg_depend JOIN pg_attribute"
        " ON (attrelid, attnum) = (refobjid, refobjsubid) WHERE refobjid = {}::regclass"
        " AND refclassid = 'pg_class'::regclass AND attname = {} AND deptype = 'a'"
        " AND classid IN ('pg_class'::regclass, 'pg_constraint'::regclass)",
        sql_text(name), sql_text(column.name)));
    if (!bound.empty()) {
      throw Error{ErrorKind::conflict,
                  fmt::format("cannot drop column '{}' of the replica's table for type '{}': {} "
                              "depends on it",
                              column.name, table.type_name, bound[0][0]),
                  "drop or change what stands in the way, and run it again"};
    }
    alter(table, fmt::format("ALTER TABLE {} DROP COLUMN {}", name, replica::sql_name(column.name)),
          force);
  }

  void build_index(const std::string& sql) override {
    in_bulk([&] { execute(sql); });
  }

  void retype_column(const replica::Table& table, const replica::Column& column,
                     const ValueType& type) override {
    alter(table,
          fmt::format("ALTER TABLE {} ALTER COLUMN {} TYPE {} USING NULL", qualified(table.name),
                      replica::sql_name(column.name), dialect().column_type(type)),
          false);
  }

  void stage_values(const replica::Table& table, const replica::Column& column,
                    const ValueType& type, const Converter& convert) override {
    execute(fmt::format(
        "DROP TABLE IF EXISTS {0}; CREATE TEMP TABLE {0} (id text, version text, value {1});"
        "DECLARE staging CURSOR FOR SELECT _id, {2}, to_json({3}) FROM {4} AS t WHERE {3} IS NOT "
        "NULL",
        staged_values, dialect().column_type(type), version_of(table),
        "t." + replica::sql_name(column.name), qualified(table.name)));
    CopyText text;
    // In pages, since a session can read or copy but not both. Their size follows the values'.
    for (std::size_t page = 16;;) {
      const Rows rows = query(fmt::format("FETCH {} FROM staging", page));
      if (rows.empty()) break;
      std::string lines;
      for (const auto& row : rows) {
        text.append_text(lines, row[0]);
        text.append_text(lines += '\t', row[1]);
        text.append_value(lines += '\t', convert(readable_json(row[2], column.type)), type);
        lines += '\n';
      }
      connection_->begin_copy(fmt::format("COPY {} FROM STDIN", staged_values));
      connection_->copy(lines);
      connection_->end_copy();
      page = std::clamp<std::size_t>(rows.size() * (1U << 20U) / lines.size(), 1, page * 4);
    }
    execute(fmt::format("CLOSE staging; ANALYZE {} (id)", staged_values));
  }

  void fill_column(const replica::Table& table, const replica::Column& column) override {
    execute(fmt::format(
        "UPDATE {0} AS t SET {1} = s.value FROM {2} AS s WHERE s.id = t._id AND s.version = {3};"
        "DROP TABLE {2}",
        qualified(table.name), replica::sql_name(column.name), staged_values, version_of(table)));
  }

  void begin_refill(const replica::Table& table, bool is_new) override {
    rows_->begin_refill(table, is_new);
  }
  void write(const replica::TypeTables& target, Op op, std::string_view id, Image image,
             const replica::Stamp& stamp) override {
    in_bulk([&] { rows_->write(target, op, id, image, stamp); });
  }
  void end_block() override {}
  void flush() override {
    in_bulk([&] { rows_->flush(); });
  }
  void forget_tables() noexcept override { rows_->forget_tables(); }

 private:
  static constexpr std::string_view staged_values = "pg_temp._omnigraph_values";

  static std::string_view version_of(const replica::Table& table) {
    return table.role == replica::Table::Role::history ? "t._commit_from" : "''";
  }

  [[nodiscard]] std::string relations() const {
    return "pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = " +
           sql_text(settings_.schema);
  }

  template <class Action>
  void in_bulk(Action action) {
    try {
      action();
    } catch (const ServerError& error) {
      rows_->explain(error);
    }
  }

  // The lock is the session's. So whoever gets it sees the end of any transaction of the last run,
  // also one whose COMMIT was never answered.
  void connect() {
    auto connection = std::make_unique<Connection>(settings_.address);
    if (patience_) {
      const std::string key = Sha256{}.add("omnigraph replica ").add(settings_.schema).bytes();
      try {
        // The session of a run that was just killed takes a moment to go.
        connection->run(fmt::format("SET lock_timeout = '1s'; SELECT pg_advisory_lock({})",
                                    ByteReader{key}.fixed() >> 1U));
      } catch (const ServerError& error) {
        if (error.state != "55P03") throw;
        throw Error{ErrorKind::busy,
                    fmt::format("schema '{}' of '{}' is in use by another consumer",
                                settings_.schema, postgres_label(settings_.address)),
                    "try again when that run has ended"};
      }
    }
    // A batch is staged and sorted in memory if it can be. A timeout of 0 would mean no limit.
    connection->run(fmt::format(
        "SET temp_buffers = '32MB'; SET work_mem = '32MB'; SET lock_timeout = {}",
        std::clamp<std::int64_t>(patience_.value_or(default_patience).count(), 1, INT_MAX)));
    rows_ = std::make_unique<BulkRows>(*connection, settings_);
    connection_ = std::move(connection);
  }

  PostgresSettings settings_;
  std::optional<std::chrono::milliseconds> patience_;
  std::unique_ptr<Connection> connection_;
  std::unique_ptr<BulkRows> rows_;
};

}  // namespace
}  // namespace omnigraph::postgres

namespace omnigraph {

std::unique_ptr<Sink> make_postgres_sink(const PostgresSettings& settings,
                                         const ReplicaOptions& options) {
  return replica::make_sink(options, [&] {
    return std::make_unique<postgres::PostgresDatabase>(settings, options.patience);
  });
}

std::optional<SavedPosition> read_postgres_position(const PostgresSettings& settings) {
  postgres::PostgresDatabase db{settings, std::nullopt};
  // In one snapshot, or a consumer's step between two queries would look like damage.
  db.execute("BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY");
  return replica::examined_position(db);
}

}  // namespace omnigraph
