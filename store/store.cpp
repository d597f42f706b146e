#include "store/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <array>

#include "store/base/activity.hpp"
#include "store/base/bytes.hpp"
#include "store/base/error.hpp"
#include "store/schema_sql.hpp"

namespace omnigraph::store {
namespace {

namespace fs = std::filesystem;
using namespace std::chrono_literals;

Path existing_store(const Path& path) {
  if (::access(path.c_str(), R_OK) != 0) {
    if (errno != ENOENT && errno != ENOTDIR) throw io_error("read", "'" + path.string() + "'");
    throw Error{ErrorKind::not_found, fmt::format("store '{}' not found", path.string()),
                "check the path, or create it with 'omnigraph init --schema FILE PATH'"};
  }
  if (!fs::is_regular_file(path)) {
    throw Error{ErrorKind::bad_request,
                fmt::format("'{}' is {}, and a store is one file", path.string(),
                            fs::is_directory(path) ? "a directory" : "a special file"),
                "for a graph in Omnigraph's own format, run 'export' there and 'load' here"};
  }
  return fs::canonical(path);
}

void check_format(std::int64_t version) {
  if (version == format_version) return;
  throw Error{ErrorKind::bad_request,
              fmt::format("the store has format {}, and this release reads format {}", version,
                          format_version),
              "use a newer release of omnigraph"};
}

}  // namespace

void Store::format(const Path& path, const std::function<void(Database&)>& populate) {
  Database db{path, Database::Access::read_write, "the new store", 0ms};
  // The file is still private, and its installer syncs it.
  db.execute(
      fmt::format("PRAGMA page_size = 16384; PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF;"
                  "BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {}",
                  application_id, format_version, schema_sql));
  populate(db);
  db.execute("COMMIT; PRAGMA journal_mode = WAL");
}

Store::Store(const Path& path, std::chrono::milliseconds patience)
    : path_{existing_store(path)},
      patience_{patience},
      writable_{::access(path_.c_str(), W_OK) == 0},
      db_{std::make_unique<Database>(
          path_, writable_ ? Database::Access::read_write : Database::Access::read_only,
          "the store", std::max<std::chrono::milliseconds>(patience, 10s))} {
  // Before SQLite 3.51.3 a checkpoint that races a write can lose commits, so no close may
  // checkpoint without the write turn.
  sqlite3_db_config(db_->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  check_header();
  db_->execute("PRAGMA query_only = ON; PRAGMA cache_size = -1024");
  check_format(db_->integer("PRAGMA user_version"));
}

void Store::check_header() {
  // Read through SQLite's own descriptor: closing a second one would drop its POSIX locks.
  sqlite3_file* file = nullptr;
  db_->check(sqlite3_file_control(db_->handle(), "main", SQLITE_FCNTL_FILE_POINTER,
                                  static_cast<void*>(&file)));
  std::array<char, 100> bytes{};
  const int result = file->pMethods->xRead(file, bytes.data(), bytes.size(), 0);
  if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ) throw io_error("read", "the store");
  const std::string_view header{bytes.data(), bytes.size()};
  const auto number_at = [&](std::size_t at) { return ByteReader{header.substr(at)}.fixed(4); };
  if (!header.starts_with("SQLite format 3") || number_at(68) != application_id) {
    throw Error{ErrorKind::bad_request,
                fmt::format("'{}' is not an omnigraph store", path_.string()),
                "name a file that 'omnigraph init' made"};
  }
  check_format(static_cast<std::int64_t>(number_at(60)));

  // Side files made by a user who cannot write the store would lock its owner out.
  const bool in_wal_mode = header[18] == 2;
  if (!writable_ && in_wal_mode &&
      !(fs::exists(with_suffix(path_, "-wal")) && fs::exists(with_suffix(path_, "-shm")))) {
    throw Error{ErrorKind::internal,
                "cannot read the store without write access while its -wal or -shm file is missing",
                "have its owner run any omnigraph command on it once, or read a copy of your own"};
  }
}

Store::~Store() {
  if (!writable_ || replaced()) return;
  try {
    // Closers take turns on the WAL file, which SQLite itself never locks. Whoever then cannot
    // have the write turn knows that a writer is at work, and will close after it.
    const File wal{with_suffix(path_, "-wal"), O_RDONLY};
    if (wal.size() == 0 || !wal.lock(2s)) return;
    if (const auto turn = lock_beside(path_, 0ms)) checkpoint();
    db_.reset();
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
                                     // The WAL keeps the commits.
  }
}

void Store::checkpoint() noexcept {
  // With no busy handler this copies what it can, and never waits for a reader.
  sqlite3_busy_timeout(db_->handle(), 0);
  sqlite3_exec(db_->handle(), "PRAGMA synchronous = FULL", nullptr, nullptr, nullptr);
  sqlite3_wal_checkpoint_v2(db_->handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
}

bool Store::replaced() const {
  int moved = 0;
  sqlite3_file_control(db_->handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

File Store::take_write_turn() {
  if (!writable_) {
    throw Error{ErrorKind::internal, fmt::format("no write access to '{}'", path_.string()),
                "run the command as the store's owner"};
  }
  auto turn = lock_beside(path_, patience_);
  if (!turn) {
    throw Error{ErrorKind::busy, "the store is busy: another writer holds it",
                "try again, or raise --busy-timeout"};
  }
  if (replaced()) {
    throw Error{ErrorKind::busy, "the store was moved or replaced while it was open", "try again"};
  }
  // A copy made by VACUUM INTO is not in WAL mode until its first write.
  db_->execute(
      "PRAGMA query_only = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "PRAGMA secure_delete = ON; PRAGMA cache_size = -32768");
  return std::move(*turn);
}

void Store::copy_to(const Path& target) {
  const Reading reading{*this};
  const auto pages = static_cast<std::uint64_t>(db_->integer("PRAGMA page_count"));
  Database copy{target, Database::Access::read_write, "the backup", 0ms};
  copy.execute("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF");
  const std::unique_ptr<sqlite3_backup, int (*)(sqlite3_backup*)> backup{
      sqlite3_backup_init(copy.handle(), "main", db_->handle(), "main"), sqlite3_backup_finish};
  if (!backup) copy.check(sqlite3_errcode(copy.handle()));
  activity::begin("copying pages");
  constexpr int batch = 1024;
  int result = SQLITE_OK;
  while ((result = sqlite3_backup_step(backup.get(), batch)) == SQLITE_OK) {
    activity::advance(std::min<std::uint64_t>(batch, pages));
  }
  if (result != SQLITE_DONE) {
    throw Error{ErrorKind::internal,
                fmt::format("cannot copy the store: {}", sqlite3_errstr(result)),
                "check the free space where the backup goes"};
  }
}

void Store::compact() {
  const File turn = take_write_turn();
  activity::begin("compacting");
  db_->execute("VACUUM; PRAGMA query_only = ON");
}

std::uint64_t Store::size_in_bytes() {
  return static_cast<std::uint64_t>(db_->integer("PRAGMA page_count") *
                                    db_->integer("PRAGMA page_size"));
}

std::optional<std::string> Store::structural_damage() {
  auto check = db_->prepare("PRAGMA integrity_check(1)");
  if (check.step() && check.bytes(0) != "ok") return check.text(0);
  return std::nullopt;
}

Reading::Reading(Store& store) : store_{store}, outermost_{!store.in_transaction_} {
  if (outermost_) store_.db().run("BEGIN");
  store_.in_transaction_ = true;
}

Reading::~Reading() {
  if (!outermost_) return;
  store_.db().rollback();
  store_.in_transaction_ = false;
}

Writing::Writing(Store& store) : store_{store} {
  if (store_.in_transaction_) {
    throw Error{ErrorKind::usage, "cannot write to a graph while it is being read",
                "open a second Graph for the write"};
  }
  turn_ = store_.take_write_turn();
  store_.db().run("BEGIN IMMEDIATE");
  store_.in_transaction_ = true;
}

void Writing::start_writeback() {
  File{with_suffix(store_.path_, "-wal"), O_RDONLY}.start_writeback();
}

void Writing::commit() {
  activity::throw_if_interrupted();
  activity::begin("syncing");
  store_.db().run("COMMIT");
  rollback();
}

void Writing::rollback() noexcept {
  if (!turn_) return;
  store_.db().rollback();
  sqlite3_exec(store_.db().handle(), "PRAGMA query_only = ON", nullptr, nullptr, nullptr);
  store_.in_transaction_ = false;
  turn_.reset();
}

}  // namespace omnigraph::store
