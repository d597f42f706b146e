#include "lib/replica/sqlite/sqlite.hpp"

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
    rows_.reset();
    execute("VACUUM");
    file_.checkpoint();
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

}  // namespace omnigraph
