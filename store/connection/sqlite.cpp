#include "store/connection/sqlite.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cerrno>
#include <climits>
#include <new>
#include <utility>

#include "omnigraph/error.hpp"

namespace omnigraph::store {
namespace {

// A null pointer would bind NULL instead of an empty value.
const char* non_null(std::string_view bytes) {
  return bytes.empty() ? "" : bytes.data();
}

}  // namespace

void tune_sqlite_for_process() {
  // Statistics take a lock for each allocation, and a small read never fills a preallocated cache.
  sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  sqlite3_config(SQLITE_CONFIG_PAGECACHE, nullptr, 0, 0);
}

Statement::Statement(Database& database, sqlite3_stmt* handle, std::vector<sqlite3_stmt*>& home)
    : database_{&database}, handle_{handle}, home_{&home} {}

Statement::Statement(Statement&& other) noexcept
    : database_{other.database_},
      handle_{std::exchange(other.handle_, nullptr)},
      home_{other.home_} {}

Statement::~Statement() {
  if (handle_ == nullptr) return;
  reset();
  home_->push_back(handle_);
}

void Statement::reset() {
  sqlite3_reset(handle_);
}

void Statement::bind(int index, std::nullopt_t /*null*/) {
  database_->check(sqlite3_bind_null(handle_, index));
}

void Statement::bind(int index, std::int64_t value) {
  database_->check(sqlite3_bind_int64(handle_, index, value));
}

void Statement::bind(int index, double value) {
  database_->check(sqlite3_bind_double(handle_, index, value));
}

void Statement::bind(int index, std::string_view value) {
  database_->check(sqlite3_bind_text64(handle_, index, non_null(value), value.size(), SQLITE_STATIC,
                                       SQLITE_UTF8));
}

void Statement::bind(int index, Blob value) {
  database_->check(sqlite3_bind_blob64(handle_, index, non_null(value.bytes), value.bytes.size(),
                                       SQLITE_STATIC));
}

bool Statement::step() {
  const int result = sqlite3_step(handle_);
  if (result == SQLITE_ROW) return true;
  if (result != SQLITE_DONE) database_->check(result);
  return false;
}

int Statement::columns() const {
  return sqlite3_column_count(handle_);
}

std::int64_t Statement::integer(int column) const {
  return sqlite3_column_int64(handle_, column);
}

double Statement::real(int column) const {
  return sqlite3_column_double(handle_, column);
}

std::string_view Statement::bytes(int column) const {
  const auto* data = static_cast<const char*>(sqlite3_column_blob(handle_, column));
  if (data == nullptr) return "";
  return {data, static_cast<std::size_t>(sqlite3_column_bytes(handle_, column))};
}

std::optional<std::string> Statement::optional_text(int column) const {
  if (sqlite3_column_type(handle_, column) == SQLITE_NULL) return std::nullopt;
  return text(column);
}

Database::Database(const Path& path, Access access, std::string role,
                   std::chrono::milliseconds patience, const char* vfs)
    : role_{std::move(role)} {
  int flags = access == Access::read_only ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  if (access == Access::create) flags |= SQLITE_OPEN_CREATE;
  if (access == Access::in_memory) flags |= SQLITE_OPEN_MEMORY;
  // An absolute path is never taken for ":memory:" or a URI.
  const int result = sqlite3_open_v2(std::filesystem::absolute(path).c_str(), &handle_,
                                     flags | SQLITE_OPEN_NOMUTEX, vfs);
  try {
    check(result);
  } catch (...) {
    sqlite3_close(handle_);
    throw;
  }
  set_patience(patience);
  sqlite3_extended_result_codes(handle_, 1);
  sqlite3_progress_handler(
      handle_, 100'000, [](void*) { return activity::interrupt_requested() ? 1 : 0; }, nullptr);
}

Database::~Database() {
  for (const auto& [sql, statements] : idle_) {
    for (sqlite3_stmt* statement : statements) sqlite3_finalize(statement);
  }
  sqlite3_close(handle_);
}

Statement Database::prepare(std::string_view sql) {
  auto found = idle_.find(sql);
  if (found == idle_.end()) found = idle_.try_emplace(std::string{sql}).first;
  auto& home = found->second;
  sqlite3_stmt* statement = nullptr;
  if (home.empty()) {
    check(
        sqlite3_prepare_v2(handle_, sql.data(), static_cast<int>(sql.size()), &statement, nullptr));
    home.reserve(home.capacity() + 1);  // so that the loan's destructor never allocates
  } else {
    statement = home.back();
    home.pop_back();
  }
  return {*this, statement, home};
}

void Database::set_patience(std::chrono::milliseconds patience) {
  // SQLite adds its next pause to this in an int.
  sqlite3_busy_timeout(
      handle_, static_cast<int>(std::clamp<std::int64_t>(patience.count(), 0, INT_MAX - 1000)));
}

// Through SQLite's own descriptor, since closing a second one would drop its POSIX locks.
std::string Database::header() const {
  sqlite3_file* file = nullptr;
  check(
      sqlite3_file_control(handle_, "main", SQLITE_FCNTL_FILE_POINTER, static_cast<void*>(&file)));
  std::string bytes(100, '\0');
  const int result = file->pMethods->xRead(file, bytes.data(), static_cast<int>(bytes.size()), 0);
  if (result != SQLITE_OK && result != SQLITE_IOERR_SHORT_READ) throw io_error("read", role_);
  return bytes;
}

int Database::try_execute(const char* sql) noexcept {
  return sqlite3_exec(handle_, sql, nullptr, nullptr, nullptr);
}

void Database::rollback() noexcept {
  if (sqlite3_get_autocommit(handle_) == 0) try_execute("ROLLBACK");
}

void Database::check(int result) const {
  if (result == SQLITE_OK) return;
  const auto message = fmt::format("cannot use {}: {}", role_, sqlite3_errmsg(handle_));
  if (result == SQLITE_IOERR_DATA) throw page_mismatch();
  if (result == SQLITE_IOERR_NOMEM) throw std::bad_alloc{};
  if (const int cause = sqlite3_system_errno(handle_);
      (result & 0xFF) == SQLITE_CANTOPEN && (cause == EMFILE || cause == ENFILE)) {
    errno = cause;
    throw io_error("open", role_);
  }
  switch (result & 0xFF) {
    case SQLITE_INTERRUPT:
      throw activity::Interrupted{};
    case SQLITE_NOMEM:
      throw std::bad_alloc{};
    case SQLITE_BUSY:
    case SQLITE_PROTOCOL:
      throw Error{ErrorKind::busy, message, "try again, or raise --busy-timeout"};
    case SQLITE_FULL:
      throw Error{ErrorKind::internal, message,
                  "free some space, on its disk or in $TMPDIR, and run the command again"};
    case SQLITE_CORRUPT:
    case SQLITE_NOTADB:
      throw Error{ErrorKind::internal,
                  fmt::format("{} is damaged: {}", role_, sqlite3_errmsg(handle_)),
                  "restore it from a backup"};
    case SQLITE_CANTOPEN:
    case SQLITE_READONLY:
      throw Error{ErrorKind::internal, message,
                  "check the permissions of the file, its side files and its directory"};
    default:
      throw Error{ErrorKind::internal, message};
  }
}

Error page_mismatch() {
  return {ErrorKind::internal,
          "a page of the store does not match its checksum: it is damaged, or another program "
          "has edited it",
          "run 'omnigraph optimize', which checks all of the history and mends the store if that "
          "is whole"};
}

bool is_sqlite_database(const Path& path) {
  if (!std::filesystem::is_regular_file(path)) return false;
  const Database db{path, Database::Access::read_only, "'" + path.string() + "'", {}};
  return db.header().starts_with(sqlite_magic);
}

}  // namespace omnigraph::store
