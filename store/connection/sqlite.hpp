#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <unordered_map>
#include <vector>

#include "omnigraph/error.hpp"
#include "omnigraph/file.hpp"

struct sqlite3;
struct sqlite3_stmt;

namespace omnigraph::store {

/// How the file of every SQLite database begins.
inline constexpr std::string_view sqlite_magic = "SQLite format 3";

/// Bytes to bind as a BLOB rather than as TEXT.
struct Blob {
  std::string_view bytes;
};

/// Turns off what SQLite does for every program and this one does not need. The settings are the
/// whole process's, so only a `main` calls this, before any other use of SQLite.
void tune_sqlite_for_process();

class Database;

/// A prepared statement on loan from its Database, which gets it back reset.
/// Bound text is not copied and must outlive the last `step`; a column lasts until the next one.
class Statement {
 public:
  Statement(Statement&& other) noexcept;
  Statement& operator=(Statement&&) = delete;
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;
  ~Statement();

  /// Starts over, with `values` as the first parameters.
  template <class... Values>
  Statement& with(const Values&... values) {
    reset();
    [[maybe_unused]] int index = 0;
    (bind(++index, values), ...);
    return *this;
  }

  void bind(int index, std::nullopt_t null);
  void bind(int index, std::int64_t value);
  void bind(int index, double value);
  void bind(int index, std::string_view value);
  void bind(int index, const std::string& value) { bind(index, std::string_view{value}); }
  void bind(int index, Blob value);
  template <class T>
    requires std::is_enum_v<T> || std::is_integral_v<T>
  void bind(int index, T value) {
    bind(index, static_cast<std::int64_t>(value));
  }
  template <class T>
  void bind(int index, const std::optional<T>& value) {
    value ? bind(index, *value) : bind(index, std::nullopt);
  }

  /// Moves to the next row; false after the last.
  bool step();

  /// How many columns there are, which for `SELECT *` depends on the format.
  [[nodiscard]] int columns() const;
  [[nodiscard]] std::int64_t integer(int column) const;
  template <class T>
  [[nodiscard]] T as(int column) const {
    return static_cast<T>(integer(column));
  }
  [[nodiscard]] double real(int column) const;
  [[nodiscard]] std::string_view bytes(int column) const;
  [[nodiscard]] std::string text(int column) const { return std::string{bytes(column)}; }
  [[nodiscard]] std::optional<std::string> optional_text(int column) const;

 private:
  friend class Database;
  Statement(Database& database, sqlite3_stmt* handle, std::vector<sqlite3_stmt*>& home);
  void reset();

  Database* database_;
  sqlite3_stmt* handle_;
  std::vector<sqlite3_stmt*>* home_;
};

/// One SQLite connection, for one thread at a time. Every failure throws Error.
class Database {
 public:
  enum class Access : std::uint8_t { read_only, read_write, create, in_memory };

  /// `role` is what errors call the file, such as "the store".
  Database(const Path& path, Access access, std::string role, std::chrono::milliseconds patience,
           const char* vfs = nullptr);
  Database(const Database&) = delete;
  Database& operator=(const Database&) = delete;
  ~Database();

  /// Prepares `sql` once, and lends it again from then on.
  [[nodiscard]] Statement prepare(std::string_view sql);
  /// Runs one statement that returns no rows.
  template <class... Values>
  void run(std::string_view sql, const Values&... values) {
    prepare(sql).with(values...).step();
  }
  /// The first column of the first row; 0 if there is none.
  template <class... Values>
  [[nodiscard]] std::int64_t integer(std::string_view sql, const Values&... values) {
    auto query = prepare(sql);
    return query.with(values...).step() ? query.integer(0) : 0;
  }
  /// How long a statement waits for another connection's lock.
  void set_patience(std::chrono::milliseconds patience);

  /// The first 100 bytes of the file, with zeros past its end. It takes no lock.
  [[nodiscard]] std::string header() const;
  /// The file's `user_version`, as `read_format` last found it.
  [[nodiscard]] std::int64_t format() const { return format_; }
  std::int64_t read_format() { return format_ = integer("PRAGMA user_version"); }

  /// Runs a script without keeping it prepared.
  void execute(const std::string& sql) { check(try_execute(sql.c_str())); }
  /// The same, but returns SQLite's result code.
  int try_execute(const char* sql) noexcept;
  /// Ends the open transaction, if any, and discards its writes.
  void rollback() noexcept;

  /// Throws the Error for an SQLite result code, unless that is SQLITE_OK.
  void check(int result) const;
  [[nodiscard]] sqlite3* handle() const { return handle_; }

 private:
  struct Hash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  sqlite3* handle_ = nullptr;
  std::string role_;
  std::int64_t format_ = 0;
  std::unordered_map<std::string, std::vector<sqlite3_stmt*>, Hash, std::equal_to<>> idle_;
};

/// A page of the store's own tables fails its checksum, which does not yet mean that data is lost.
[[nodiscard]] Error page_mismatch();

/// Whether `path` names a SQLite database, such as a store or a replica. It is safe while this
/// process has that database open.
[[nodiscard]] bool is_sqlite_database(const Path& path);

}  // namespace omnigraph::store
