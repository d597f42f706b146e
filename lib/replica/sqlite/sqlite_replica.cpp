#include "lib/replica/sqlite/sqlite_replica.hpp"

#include "lib/consume/file_identity.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/replica/bookkeeping.hpp"
#include "lib/replica/sqlite/sqlite_dialect.hpp"
#include "lib/replica/sqlite/sqlite_file.hpp"
#include "lib/replica/sqlite/sqlite_rows.hpp"
#include "lib/replica/sqlite/sqlite_steps.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph::replica {
namespace {

class SqliteReplica final : public Replica {
 public:
  /// To read only. `path` is canonical.
  explicit SqliteReplica(const Path& path)
      : Replica{sqlite_dialect, path}, file_{path, SqliteFile::Use::read, default_patience} {}
  SqliteReplica(const Path& path, const ReplicaOptions& options)
      : Replica{sqlite_dialect, resolve_destination(path)},
        lock_{std::in_place, path, std::chrono::milliseconds{0}},
        file_{label, SqliteFile::Use::write, options.patience, options.file_mode} {}

  [[nodiscard]] std::string qualified(std::string_view name) const override {
    return sql_name(name);
  }
  [[nodiscard]] RowWriter& rows() override { return rows_; }

  bool refresh() override {
    if (lock_) lock_->renew();
    if (!file_.disturbed()) {
      file_.checkpoint();
      return false;
    }
    rows_.forget_tables();
    file_.reopen();
    return true;
  }

  void begin() override { db().run("BEGIN IMMEDIATE"); }

  void commit() override {
    if (lock_) require_lock(*lock_);
    file_.require_in_place();
    db().run("COMMIT");
    file_.checkpoint();
  }

  void rollback() noexcept override {
    rows_.forget_tables();
    file_.rollback();
  }

  void execute(const std::string& sql) override { db().execute(sql); }

  Rows query(const std::string& sql) override { return sqlite_rows_of(db().prepare(sql)); }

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
    alter_sqlite_table(db(), table, sql, force);
  }

  void reshape(std::span<const ColumnPlan> plans, bool force) override {
    reshape_sqlite_tables(db(), plans, force);
  }

  void scan_values(const Table& table, std::span<const Column> columns,
                   const ValueVisitor& visit) override {
    scan_sqlite_values(db(), table, columns, visit);
  }

  void erase_rows(const Table& table) override { execute("DELETE FROM " + sql_name(table.name)); }

  // Deleted content is overwritten as it goes, but the file may be older than that setting.
  void purge(const std::list<Table>& /*tables*/) override {
    rows_.forget_tables();
    execute("VACUUM");
    file_.checkpoint();
  }

 private:
  store::Database& db() { return file_.db(); }

  std::optional<LockedPath> lock_;
  SqliteFile file_;
  SqliteRows rows_{file_};
};

}  // namespace

std::optional<SavedPosition> read_sqlite_position(const Path& file) {
  SqliteReplica db{std::filesystem::canonical(file)};
  db.execute("BEGIN");
  return saved_position(db);
}

}  // namespace omnigraph::replica

namespace omnigraph {

std::unique_ptr<Sink> make_sqlite_sink(const Path& file, const ReplicaOptions& options) {
  return replica::make_sink(
      options, [&] { return std::make_unique<replica::SqliteReplica>(file, options); });
}

}  // namespace omnigraph
