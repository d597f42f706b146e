#include "lib/replica/sqlite/sqlite_replica.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <array>
#include <tuple>

#include "lib/consume/file_identity.hpp"
#include "lib/io/durable_file.hpp"
#include "lib/replica/bookkeeping.hpp"
#include "lib/replica/sqlite/sqlite_dialect.hpp"
#include "lib/replica/sqlite/sqlite_rows.hpp"
#include "lib/replica/sqlite/sqlite_steps.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/consume.hpp"
#include "store/formats/formats.hpp"

namespace omnigraph::replica {
namespace {

constexpr std::size_t main_part = 0;
constexpr std::size_t wal_part = 1;
constexpr std::size_t shm_part = 2;

bool is_in_wal_mode(const Path& path) {
  std::string header(19, '\0');
  return File{path, O_RDONLY}.read(header) == header.size() && header.back() == 2;
}

bool may_write(const Path& path) {
  return ::access(path.c_str(), W_OK) == 0 || errno == ENOENT;
}

/// Like a store's, its side files stay when it closes: a user who may only read needs them, and
/// would lock the owner out by creating them.
class SqliteReplica final : public Replica {
 public:
  /// To read only. `path` is canonical.
  explicit SqliteReplica(const Path& path) : Replica{sqlite_dialect, path} { open(); }
  SqliteReplica(const Path& path, const ReplicaOptions& options)
      : Replica{sqlite_dialect, resolve_destination(path)},
        lock_{std::in_place, path, std::chrono::milliseconds{0}},
        patience_{options.patience},
        mode_{options.file_mode} {
    open();
  }

  [[nodiscard]] std::string qualified(std::string_view name) const override {
    return sql_name(name);
  }
  [[nodiscard]] RowWriter& rows() override { return *rows_; }

  bool refresh() override {
    if (lock_) lock_->renew();
    const bool stale = disturbed();
    stale ? reopen() : checkpoint();
    return stale;
  }

  void begin() override { db_->run("BEGIN IMMEDIATE"); }

  void commit() override {
    if (lock_) require_lock(*lock_);
    // Nothing may be committed to a file that has lost its name.
    for (const std::size_t index : {main_part, wal_part, shm_part}) {
      if (!in_place(index)) throw replaced_in_use(part(index));
    }
    db_->run("COMMIT");
    checkpoint();
  }

  void rollback() noexcept override {
    rows_->forget_tables();
    if (db_) db_->rollback();
  }

  void execute(const std::string& sql) override { db_->execute(sql); }

  Rows query(const std::string& sql) override { return sqlite_rows_of(db_->prepare(sql)); }

  bool has_table(std::string_view name) override {
    return db_->integer("SELECT 1 FROM pragma_table_info(?1)", name) != 0;
  }

  std::map<std::string, std::string> definitions() override {
    std::map<std::string, std::string> all;
    for (auto& row : query("SELECT name, sql FROM sqlite_schema WHERE type != 'trigger'"))
      all[lowered(row[0])] = std::move(row[1]);
    return all;
  }

  void alter(const Table& table, const std::string& sql, bool force) override {
    alter_sqlite_table(*db_, table, sql, force);
  }

  void reshape(std::span<const ColumnPlan> plans, bool force) override {
    reshape_sqlite_tables(*db_, plans, force);
  }

  void scan_values(const Table& table, std::span<const Column> columns,
                   const ValueVisitor& visit) override {
    scan_sqlite_values(*db_, table, columns, visit);
  }

  void erase_rows(const Table& table) override { execute("DELETE FROM " + sql_name(table.name)); }

  // Deleted content is overwritten as it goes, but the file may be older than that setting.
  void purge(const std::list<Table>& /*tables*/) override {
    rows_->forget_tables();
    execute("VACUUM");
    checkpoint();
  }

 private:
  [[nodiscard]] Path part(std::size_t index) const {
    return with_suffix(path_, std::array{"", "-wal", "-shm"}.at(index));
  }

  [[nodiscard]] bool in_place(std::size_t index) const {
    // No other file gets the number of one that is open.
    const struct stat now = status_of_file(part(index));
    return now.st_dev == seen_.at(index).st_dev && now.st_ino == seen_.at(index).st_ino;
  }

  void open() {
    using Access = store::Database::Access;
    const bool writes = lock_.has_value();
    const bool writable = may_write(path_);
    const std::string role = fmt::format("the replica '{}'", path_.string());
    if (!writable && writes) throw io_error("write", role);
    if (!writable && is_in_wal_mode(path_) &&
        !(std::filesystem::exists(part(wal_part)) && std::filesystem::exists(part(shm_part)))) {
      throw Error{ErrorKind::internal,
                  fmt::format("cannot read {} without write access while its -wal or -shm file is "
                              "missing",
                              role),
                  "have its owner run its consumer or 'changes status' once"};
    }
    // SQLite would make it 0644. It gives the side files this one's mode.
    if (writes && !std::filesystem::exists(path_))
      std::ignore = File{path_, O_WRONLY | O_CREAT, mode_ & 0644U};
    if (writes) remove_others_side_files();
    auto db = std::make_unique<store::Database>(path_,
                                                writes     ? Access::create
                                                : writable ? Access::read_write
                                                           : Access::read_only,
                                                role, patience_);
    sqlite3_db_config(db->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
    if (writes) {
      if (db->integer("PRAGMA application_id") == store::application_id) {
        throw Error{ErrorKind::bad_request,
                    fmt::format("'{}' is an omnigraph store", path_.string()),
                    "give the replica a file of its own"};
      }
      // In WAL mode queries and this writer never wait for each other. A user's own file keeps its
      // mode.
      if (db->integer("PRAGMA page_count") == 0) db->execute("PRAGMA journal_mode = WAL");
      db->execute(
          "PRAGMA synchronous = EXTRA; PRAGMA cache_size = -16384; PRAGMA secure_delete = ON;"
          "PRAGMA schema_version");
    }
    db_ = std::move(db);
    for (std::size_t index = 0; index < seen_.size(); ++index)
      seen_.at(index) = status_of_file(part(index));
  }

  // The last SQLite shell of the owner's removes the side files, and the next reader makes its own.
  void remove_others_side_files() const {
    if (may_write(part(wal_part)) && may_write(part(shm_part))) return;
    const std::string theirs =
        fmt::format("another user owns the side files of '{}'", path_.string());
    // Every connection in WAL mode holds a shared lock on the file. Ours keeps new ones out.
    const File file{path_, O_RDWR | O_CREAT};
    struct flock whole{.l_type = F_WRLCK, .l_whence = SEEK_SET};
    if (::fcntl(file.descriptor(), F_OFD_SETLK, &whole) != 0)
      throw Error{ErrorKind::busy, theirs + ", and is reading it",
                  "try again when they have closed it"};
    const auto removed = [](const Path& path) {
      return ::unlink(path.c_str()) == 0 || errno == ENOENT;
    };
    if (status_of_file(part(wal_part)).st_size > 0 || !removed(part(wal_part)) ||
        !removed(part(shm_part))) {
      throw Error{ErrorKind::internal, theirs, "give its -wal and -shm files to the file's owner"};
    }
  }

  // Whether anything else has written, replaced or removed the file, or replaced a side file.
  [[nodiscard]] bool disturbed() const {
    const auto written = [](const struct stat& status) {
      return std::tuple{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
    };
    return !db_ || !in_place(main_part) || !in_place(wal_part) || !in_place(shm_part) ||
           written(status_of_file(path_)) != written(seen_[main_part]);
  }

  void reopen() {
    rows_->forget_tables();
    // The side files of a file that is gone must not be applied to the one in its place.
    if (db_ && !in_place(main_part)) {
      for (const std::size_t index : {wal_part, shm_part}) {
        if (in_place(index)) ::unlink(part(index).c_str());
      }
    }
    db_.reset();
    open();
  }

  // Between transactions: leaves the file whole on its own, as far as readers allow.
  void checkpoint() noexcept {
    if (status_of_file(part(wal_part)).st_size > 0 && in_place(main_part) && in_place(wal_part)) {
      // With no busy handler this copies what it can, and never waits for a reader.
      db_->set_patience({});
      sqlite3_wal_checkpoint_v2(db_->handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                nullptr);
      db_->set_patience(patience_);
    }
    if (in_place(main_part)) seen_[main_part] = status_of_file(path_);
  }

  Path path_ = label;
  std::optional<LockedPath> lock_;  ///< Absent if it only reads.
  std::chrono::milliseconds patience_ = default_patience;
  mode_t mode_ = open_file_mode;         ///< For a new file.
  std::unique_ptr<store::Database> db_;  ///< Null after a `reopen` that failed.
  std::array<struct stat, 3> seen_{};    ///< The file, its -wal and its -shm.
  std::unique_ptr<RowWriter> rows_ = make_sqlite_rows(db_);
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
