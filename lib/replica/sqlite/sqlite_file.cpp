#include "lib/replica/sqlite/sqlite_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <unistd.h>

#include <tuple>

#include "lib/consume/file_identity.hpp"
#include "store/store.hpp"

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

}  // namespace

SqliteFile::SqliteFile(Path path, Use use, std::chrono::milliseconds patience, mode_t mode)
    : path_{std::move(path)}, use_{use}, patience_{patience}, mode_{mode} {
  open();
}

Path SqliteFile::part(std::size_t index) const {
  return with_suffix(path_, std::array{"", "-wal", "-shm"}.at(index));
}

bool SqliteFile::in_place(std::size_t index) const {
  // No other file gets the number of one that is open.
  const struct stat now = status_of_file(part(index));
  return now.st_dev == seen_.at(index).st_dev && now.st_ino == seen_.at(index).st_ino;
}

void SqliteFile::open() {
  using Access = store::Database::Access;
  const bool writable = may_write(path_);
  const std::string role = fmt::format("the replica '{}'", path_.string());
  if (!writable && use_ == Use::write) throw io_error("write", role);
  if (!writable && is_in_wal_mode(path_) &&
      !(std::filesystem::exists(part(wal_part)) && std::filesystem::exists(part(shm_part)))) {
    throw Error{ErrorKind::internal,
                fmt::format("cannot read {} without write access while its -wal or -shm file is "
                            "missing",
                            role),
                "have its owner run its consumer or 'changes status' once"};
  }
  // SQLite would make it 0644. It gives the side files this one's mode.
  if (use_ == Use::write && !std::filesystem::exists(path_))
    std::ignore = File{path_, O_WRONLY | O_CREAT, mode_ & 0644U};
  if (use_ == Use::write) remove_others_side_files();
  auto db = std::make_unique<store::Database>(path_,
                                              use_ == Use::write ? Access::create
                                              : writable         ? Access::read_write
                                                                 : Access::read_only,
                                              role, patience_);
  sqlite3_db_config(db->handle(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  if (use_ == Use::write) {
    if (db->integer("PRAGMA application_id") == store::application_id) {
      throw Error{ErrorKind::bad_request, fmt::format("'{}' is an omnigraph store", path_.string()),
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
void SqliteFile::remove_others_side_files() const {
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

bool SqliteFile::disturbed() const {
  const auto written = [](const struct stat& status) {
    return std::tuple{status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec};
  };
  return !db_ || !in_place(main_part) || !in_place(wal_part) || !in_place(shm_part) ||
         written(status_of_file(path_)) != written(seen_[main_part]);
}

void SqliteFile::reopen() {
  // The side files of a file that is gone must not be applied to the one in its place.
  if (db_ && !in_place(main_part)) {
    for (const std::size_t index : {wal_part, shm_part}) {
      if (in_place(index)) ::unlink(part(index).c_str());
    }
  }
  db_.reset();
  open();
}

void SqliteFile::require_in_place() const {
  for (const std::size_t index : {main_part, wal_part, shm_part}) {
    if (!in_place(index)) throw replaced_in_use(part(index));
  }
}

void SqliteFile::checkpoint() noexcept {
  if (status_of_file(part(wal_part)).st_size > 0 && in_place(main_part) && in_place(wal_part)) {
    // With no busy handler this copies what it can, and never waits for a reader.
    db_->set_patience({});
    sqlite3_wal_checkpoint_v2(db_->handle(), "main", SQLITE_CHECKPOINT_TRUNCATE, nullptr, nullptr);
    db_->set_patience(patience_);
  }
  if (in_place(main_part)) seen_[main_part] = status_of_file(path_);
}

}  // namespace omnigraph::replica
