#include "store/store.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <unistd.h>

#include <utility>

#include "omnigraph/error.hpp"
#include "store/base/bytes.hpp"
#include "store/connection/file_checks.hpp"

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
  require_local_disk(path);
  return fs::canonical(path);
}

// A reader waits only while another process recovers or truncates the log.
std::chrono::milliseconds for_reading(std::chrono::milliseconds patience) {
  return std::max<std::chrono::milliseconds>(patience, 10s);
}

void reserve_room_for_checksums(Database& db) {
  int bytes = page_checksum_bytes;
  db.check(sqlite3_file_control(db.handle(), "main", SQLITE_FCNTL_RESERVE_BYTES, &bytes));
}

}  // namespace

std::unique_ptr<Store> Store::create(const Path& path) {
  {
    Database db{path, Database::Access::create, "the new store", 0ms, checksum_vfs()};
    db.execute("PRAGMA page_size = 16384");
    reserve_room_for_checksums(db);
    db.execute(
        fmt::format("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; BEGIN; PRAGMA "
                    "application_id = {}; {} COMMIT",
                    application_id, upgrade_script(0)));
  }
  return std::make_unique<Store>(path, 0ms, Sharing::unshared);
}

void Store::ready_for_sharing() {
  db_->execute("PRAGMA journal_mode = WAL");
}

Store::Store(const Path& path, std::chrono::milliseconds patience, Sharing sharing)
    : path_{existing_store(path)},
      patience_{patience},
      sharing_{sharing},
      writable_{::access(path_.c_str(), W_OK) == 0},
      db_{std::make_unique<Database>(
          path_, writable_ ? Database::Access::read_write : Database::Access::read_only,
          "the store", for_reading(patience), checksum_vfs())} {
  check_header();
  if (sharing == Sharing::unshared) {
    db_->execute(
        "PRAGMA journal_mode = MEMORY; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; PRAGMA "
        "cache_size = -32768");
  } else {
    // Before SQLite 3.51.3 a checkpoint that races a write can lose commits, so no close may
    // checkpoint without the write turn.
    sqlite3_db_config(db_->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  }
  note_side_files();
  if (sharing == Sharing::shared) db_->execute("PRAGMA query_only = ON; PRAGMA cache_size = -1024");
  std::ignore = was_rewritten();
}

void Store::note_side_files() {
  // The first read makes SQLite open them.
  require_known_format(db_->read_format());
  side_files_ = SideFiles::of(path_);
}

void Store::check_header() {
  const std::string header = db_->header();
  const auto number_at = [&](std::size_t at) { return ByteReader{header.substr(at, 4)}.fixed(4); };
  if (!header.starts_with(sqlite_magic) || number_at(68) != application_id) {
    throw Error{ErrorKind::bad_request,
                fmt::format("'{}' is not an omnigraph store", path_.string()),
                "name a file that 'omnigraph init' made"};
  }
  require_known_format(static_cast<std::int64_t>(number_at(60)));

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
  if (!moved()) {
    settle_log();
    return;
  }
  // Under its new name the store may have a log of its own by now, so this one cannot be applied.
  try {
    if (!side_files_->log_has_frames()) return;
    warn(
        fmt::format("the store was moved or replaced while it was open, and its newest commits are "
                    "only in '{0}-wal'; before anything "
                    "writes to it, move it back to '{0}' and run 'omnigraph snapshot' on it, which "
                    "takes them in",
                    path_.string()));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): there is no one to tell.
  }
}

void Store::settle_log() noexcept {
  try {
    if (!writable_ || !side_files_->log_has_frames() || replaced()) return;
    // Closers take turns on the WAL file, which SQLite itself never locks. Whoever then cannot
    // have the write turn knows that a writer is at work, and will close after it.
    const File wal{with_suffix(path_, "-wal"), O_RDONLY};
    const auto turn = wal.lock(2s) ? lock_beside(path_, 0ms) : std::nullopt;
    if (!turn) return;
    // Without patience this copies what it can, and never waits for a reader.
    db_->set_patience(0ms);
    db_->try_execute("PRAGMA synchronous = FULL");
    sqlite3_wal_checkpoint_v2(db_->handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    db_->set_patience(for_reading(patience_));
  } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch): the WAL keeps the commits.
  }
}

void Store::empty_log() {
  db_->set_patience(patience_);
  db_->execute("PRAGMA synchronous = FULL");
  db_->check(sqlite3_wal_checkpoint_v2(db_->handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr,
                                       nullptr));
}

bool Store::moved() const {
  int moved = 0;
  sqlite3_file_control(db_->handle(), "main", SQLITE_FCNTL_HAS_MOVED, &moved);
  return moved != 0;
}

bool Store::replaced() const {
  return moved() || side_files_->replaced();
}

void Store::require_in_place() const {
  if (!replaced()) return;
  throw Error{ErrorKind::busy,
              "the store or one of its side files was moved or replaced while it was open",
              "try again"};
}

bool Store::was_rewritten() {
  struct stat status{};
  if (::stat(path_.c_str(), &status) != 0) return false;
  const std::pair<std::int64_t, std::int64_t> now{
      status.st_ctim.tv_sec * 1'000'000'000 + status.st_ctim.tv_nsec, status.st_size};
  if (std::exchange(modified_, now) == now) return false;
  sqlite3_db_release_memory(db_->handle());
  return true;
}

std::optional<File> Store::take_write_turn() {
  if (sharing_ == Sharing::unshared) return std::nullopt;
  if (!writable_) {
    throw Error{ErrorKind::internal, fmt::format("no write access to '{}'", path_.string()),
                "run the command as the store's owner"};
  }
  const auto started = std::chrono::steady_clock::now();
  auto turn = lock_beside(path_, patience_);
  if (!turn) {
    throw Error{ErrorKind::busy, "the store is busy: another writer holds it",
                "try again, or raise --busy-timeout"};
  }
  require_in_place();
  if (const auto names = fs::hard_link_count(path_); names > 1) {
    throw Error{ErrorKind::bad_request,
                fmt::format("'{}' has {} hard links, and each name would get a log and a lock of "
                            "its own, which loses commits",
                            path_.string(), names),
                "remove the other links ('find -samefile' lists them); a symbolic link is safe"};
  }
  // Another SQLite program takes no turn, and gets what is left of the wait.
  db_->set_patience(patience_ - std::chrono::floor<std::chrono::milliseconds>(
                                    std::chrono::steady_clock::now() - started));
  // A copy made by VACUUM INTO is not in WAL mode until its first write.
  db_->execute(
      "PRAGMA query_only = OFF; PRAGMA journal_mode = WAL; PRAGMA synchronous = FULL;"
      "PRAGMA secure_delete = ON; PRAGMA cache_size = -32768");
  return turn;
}

void Store::check_file() {
  load_format(*db_);
  check_schema_pages(*db_);
  if (!side_files_->exist()) note_side_files();
}

void Store::begin_reading() {
  in_transaction_ = true;
  db_->set_patience(for_reading(patience_));
  db_->run("BEGIN");
  check_file();
  page_checks(*db_).refusing = Refusing::all;
}

void Store::begin_writing() {
  in_transaction_ = true;
  write_turn_ = take_write_turn();
  db_->run("BEGIN IMMEDIATE");
  check_file();
  PageChecks& checks = page_checks(*db_);
  if (db_->format() < format_version) {
    db_->execute(upgrade_script(db_->format()));
    load_format(*db_);
  } else if (checks.first_page_differs) {
    // Writing the page renews its checksum.
    db_->execute(fmt::format("PRAGMA user_version = {}", format_version));
  }
  checks.refusing = Refusing::all_but_free_list;
}

void Store::start_writeback() {
  if (sharing_ == Sharing::shared) File{with_suffix(path_, "-wal"), O_RDONLY}.start_writeback();
}

void Store::commit() {
  activity::throw_if_interrupted();
  require_in_place();
  check_free_list(*db_);
  activity::begin("syncing");
  const int result = db_->try_execute("COMMIT");
  // The frames have their commit mark by then, and the next process may well recover them.
  if (result == SQLITE_IOERR_FSYNC) {
    throw Error{ErrorKind::internal, "cannot sync the store, so the write may stand or not",
                "mend the disk, and look at 'omnigraph journal list' before you repeat it"};
  }
  db_->check(result);
}

void Store::end() noexcept {
  page_checks(*db_).refusing = Refusing::none;
  db_->rollback();
  if (write_turn_) db_->try_execute("PRAGMA query_only = ON");
  in_transaction_ = false;
  write_turn_.reset();
}

void Store::undo_attempt() noexcept {
  // Half an attempt must never be committed, so if it cannot be undone alone, everything is.
  if (db_->try_execute("ROLLBACK TO attempt; RELEASE attempt") != SQLITE_OK) db_->rollback();
  // After an upgrade, a rollback makes SQLite read its schema again. Other programs edit those
  // pages, so that read must not fail for a checksum.
  const Refusing refusing = std::exchange(page_checks(*db_).refusing, Refusing::none);
  db_->try_execute("SELECT 1 FROM branches WHERE false");
  page_checks(*db_).refusing = refusing;
}

bool Store::copy_to(const Path& target) {
  const auto pages = static_cast<std::uint64_t>(db_->integer("PRAGMA page_count"));
  Database copy{target, Database::Access::read_write, "the backup", 0ms, checksum_vfs()};
  const PageAudit audit{*db_};
  // The first page, which says so, is written last.
  page_checks(copy).reserved = page_checks(*db_).reserved;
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
  if (result == SQLITE_IOERR_DATA) db_->check(result);
  if (result != SQLITE_DONE) {
    throw Error{ErrorKind::internal,
                fmt::format("cannot copy the store: {}", sqlite3_errstr(result)),
                "check the free space where the backup goes"};
  }
  return audit.all_vouched();
}

void Store::compact() {
  const auto turn = take_write_turn();
  reserve_room_for_checksums(*db_);
  activity::begin("compacting");
  const PageAudit trusting{*db_};
  db_->execute("VACUUM; PRAGMA query_only = ON");
}

std::uint64_t Store::size_in_bytes() {
  return static_cast<std::uint64_t>(db_->integer("PRAGMA page_count") *
                                    db_->integer("PRAGMA page_size"));
}

}  // namespace omnigraph::store
