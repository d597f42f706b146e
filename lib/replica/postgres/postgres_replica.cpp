#include <fmt/format.h>

#include "lib/replica/bookkeeping.hpp"
#include "lib/replica/postgres/postgres.hpp"
#include "lib/replica/postgres/rows.hpp"
#include "lib/replica/postgres/steps.hpp"
#include "lib/text/digest.hpp"
#include "omnigraph/error.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::postgres {
namespace {

using replica::sql_text;

class PostgresReplica final : public replica::Replica {
 public:
  /// Without `patience` it only reads, and takes no lock.
  PostgresReplica(PostgresSettings settings, std::optional<std::chrono::milliseconds> patience)
      : Replica{postgres::dialect(), postgres_label(settings.address)},
        settings_{std::move(settings)},
        patience_{patience} {
    if (settings_.schema.empty() || settings_.schema.size() > dialect.max_name_bytes)
      throw Error{ErrorKind::usage, "--pg-schema takes a name of 1 to 63 bytes"};
    connect();
  }

  [[nodiscard]] std::string qualified(std::string_view name) const override {
    return replica::sql_name(settings_.schema) + "." + replica::sql_name(name);
  }
  [[nodiscard]] replica::RowWriter& rows() override { return *rows_; }

  bool refresh() override {
    if (connection_->alive()) return false;
    connect();
    return true;
  }

  void begin() override {
    connection_->begin("ISOLATION LEVEL READ COMMITTED");
    // A cleanup trusts the position, so a crash must not take it back.
    execute(
        "SELECT set_config('synchronous_commit', 'on', true)"
        " WHERE current_setting('synchronous_commit') = 'off'");
    if (!connection_->owns_session()) take_lock(*connection_, "pg_advisory_xact_lock");
    // IF NOT EXISTS would need the right to create one even where it exists.
    if (query("SELECT 1 FROM pg_namespace WHERE nspname = " + sql_text(settings_.schema)).empty())
      execute("CREATE SCHEMA " + replica::sql_name(settings_.schema));
    identify_older_tables();
  }

  std::optional<SavedPosition> read_position() {
    connection_->begin("ISOLATION LEVEL REPEATABLE READ READ ONLY");
    auto position = replica::saved_position(*this);
    connection_->rollback();
    return position;
  }

  void commit() override {
    execute("COMMIT");
    if (const std::string text = rows_->take_replacements(); !text.empty()) warn(text);
    rows_->forget_batch();
  }

  void rollback() noexcept override {
    connection_->rollback();
    rows_->forget_batch();
  }

  void execute(const std::string& sql) override {
    try {
      connection_->run(sql);
    } catch (const ServerError& error) {
      rows_->explain(error);
    }
  }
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
    steps_for(table).alter(sql);
  }

  void reshape(std::span<const replica::ColumnPlan> plans, bool /*force*/) override {
    for (const replica::ColumnPlan& plan : plans) steps_for(*plan.table).reshape(plan);
  }

  void scan_values(const replica::Table& table, std::span<const replica::Column> columns,
                   const ValueVisitor& visit) override {
    steps_for(table).scan_values(columns, visit);
  }

  // TRUNCATE gives the table new files. A foreign key of the user's forbids it.
  void erase_rows(const replica::Table& table) override {
    const std::string name = qualified(table.name);
    if (query(fmt::format("SELECT 1 FROM pg_constraint WHERE confrelid = {}::regclass",
                          sql_text(name)))
            .empty()) {
      execute("TRUNCATE " + name);
    } else if (table.role != replica::Table::Role::current) {
      execute("DELETE FROM " + name);
    } else {
      warn(
          fmt::format("a foreign key refers to table '{}', so its old rows stay in its free space "
                      "until you VACUUM FULL it",
                      table.name));
    }
  }

  // The planner's statistics quote values.
  void purge(const std::list<replica::Table>& tables) override {
    for (const replica::Table& table : tables) execute("ANALYZE " + qualified(table.name));
  }

 private:
  TableSteps steps_for(const replica::Table& table) {
    return {*connection_, table, qualified(table.name)};
  }

  // An older replica's tables may lack a replica identity. Setting one takes a strong lock, so that
  // is done only once the database has a publication.
  void identify_older_tables() {
    for (const auto& row : query(fmt::format(
             "SELECT relname FROM {} AND EXISTS (SELECT FROM pg_publication) AND relkind = 'r'"
             " AND relreplident = 'd' AND pg_has_role(relowner, 'USAGE')"
             " AND (relname = '_omnigraph_position' OR EXISTS ("
             "   SELECT FROM pg_index JOIN pg_class AS i ON i.oid = indexrelid WHERE indrelid = "
             "c.oid"
             "   AND i.relname ^@ '_omnigraph_' AND indpred IS NOT NULL))",
             relations()))) {
      replica::identify_rows(*this, row[0]);
    }
  }

  [[nodiscard]] std::string relations() const {
    return "pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = " +
           sql_text(settings_.schema);
  }

  // Whoever gets the lock sees the end of any transaction of the last run, also one whose COMMIT
  // was never answered.
  void take_lock(Connection& connection, std::string_view function) const {
    const std::string key = Sha256{}.add("omnigraph replica ").add(settings_.schema).bytes();
    try {
      // The session of a run that was just killed takes a moment to go.
      connection.run(fmt::format("SET LOCAL lock_timeout = '1s'; SELECT {}({}); {}", function,
                                 ByteReader{key}.fixed() >> 1U, connection.local_settings()));
    } catch (const ServerError& error) {
      if (error.state != "55P03") throw;
      throw Error{
          ErrorKind::busy,
          fmt::format("schema '{}' of '{}' is in use by another consumer", settings_.schema, label),
          "try again when that run has ended"};
    }
  }

  void connect() {
    auto connection =
        std::make_unique<Connection>(settings_.address, patience_.value_or(default_patience));
    if (patience_ && connection->owns_session()) take_lock(*connection, "pg_advisory_lock");
    rows_ = std::make_unique<BulkRows>(*this, *connection, settings_.replace_nul);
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
    return std::make_unique<postgres::PostgresReplica>(settings, options.patience);
  });
}

std::optional<SavedPosition> read_postgres_position(const PostgresSettings& settings) {
  return postgres::PostgresReplica{settings, std::nullopt}.read_position();
}

}  // namespace omnigraph
