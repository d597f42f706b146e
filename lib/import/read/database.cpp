#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>

#include <cmath>
#include <map>
#include <memory>
#include <optional>

#include "lib/import/read/array_lines.hpp"
#include "lib/import/read/table_list.hpp"
#include "lib/io/scratch_folder.hpp"
#include "lib/replica/table.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

constexpr int database_patience_millis = 30'000;

std::string_view column_bytes(sqlite3_stmt* row, int column, const void* bytes) {
  return {static_cast<const char*>(bytes),
          static_cast<std::size_t>(sqlite3_column_bytes(row, column))};
}

std::string_view column_text(sqlite3_stmt* row, int column) {
  return column_bytes(row, column, sqlite3_column_text(row, column));
}

void append_sql_value(std::string& out, sqlite3_stmt* row, int column) {
  const int type = sqlite3_column_type(row, column);
  if (type == SQLITE_NULL) {
    out += "null";
  } else if (type == SQLITE_INTEGER) {
    out += fmt::format_int{sqlite3_column_int64(row, column)}.c_str();
  } else if (type == SQLITE_TEXT) {
    append_json_string(out, column_text(row, column));
  } else if (type == SQLITE_BLOB) {
    const std::string_view blob = column_bytes(row, column, sqlite3_column_blob(row, column));
    ((out += "\"base64:") += base64_encode(blob, Base64::standard_padded)) += '"';
  } else if (const double value = sqlite3_column_double(row, column); std::isinf(value)) {
    out += value < 0 ? "-Infinity" : "Infinity";
  } else {
    const std::size_t begin = out.size();
    fmt::format_to(std::back_inserter(out), "{}", value);
    if (out.find_first_of(".e", begin) == std::string::npos) out += ".0";
  }
}

/// A stranger's database, which is only read.
class SourceDatabase {
 public:
  explicit SourceDatabase(const NamedBytes& file) : name_{file.shown} {
    // SQLite opens only files that have a name. A copy loses it as soon as it is open.
    std::optional<ScratchFolder> folder;
    const Path path = file.path.empty() ? folder.emplace().path() / "copy" : canonical(file.path);
    if (folder) file.bytes.copy_to(File{path, O_WRONLY | O_CREAT});
    // Without a log or a journal beside it, the file is all there is. Opened as immutable it needs
    // no lock, and no side file is left in its folder; a write meanwhile is noticed afterwards.
    std::string scratch;
    const bool has_log = file.bytes.read(18, 1, scratch) == "\x02";
    is_locked_ = !file.path.empty() && (!has_log || exists(with_suffix(path, "-wal")));
    const std::string uri =
        fmt::format("file:{}?immutable={:d}", percent_encoded(path.string()), !is_locked_);
    sqlite3* handle = nullptr;
    const int status =
        sqlite3_open_v2(uri.c_str(), &handle, SQLITE_OPEN_READONLY | SQLITE_OPEN_URI, nullptr);
    connection_.reset(handle);
    check(status);
    sqlite3_busy_timeout(handle, database_patience_millis);
    sqlite3_limit(handle, SQLITE_LIMIT_LENGTH, static_cast<int>(max_row_bytes));
    check(sqlite3_exec(handle, "PRAGMA trusted_schema = off; PRAGMA cell_size_check = on; BEGIN",
                       nullptr, nullptr, nullptr));
  }

  [[nodiscard]] bool is_locked() const { return is_locked_; }

  void each_row(const std::string& sql, const std::function<void(sqlite3_stmt*)>& visit) const {
    sqlite3_stmt* prepared = nullptr;
    check(sqlite3_prepare_v2(connection_.get(), sql.c_str(), -1, &prepared, nullptr));
    const std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)> owner{prepared, sqlite3_finalize};
    int status = SQLITE_ROW;
    while ((status = sqlite3_step(prepared)) == SQLITE_ROW) visit(prepared);
    if (status != SQLITE_DONE) check(status);
  }

 private:
  void check(int status) const {
    if (status == SQLITE_OK) return;
    if (status == SQLITE_TOOBIG) {
      throw over_limit("row_bytes", max_row_bytes, max_row_bytes + 1,
                       fmt::format("{} has a value that is too long", name_));
    }
    const std::string message =
        fmt::format("cannot read the database {}: {}", name_, sqlite3_errmsg(connection_.get()));
    if (status == SQLITE_BUSY)
      throw Error{ErrorKind::busy, message, "run the command again once its writer is done"};
    throw unreadable(message, "check it with: sqlite3 FILE 'PRAGMA integrity_check'");
  }

  std::string name_;
  bool is_locked_ = false;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> connection_{nullptr, sqlite3_close};
};

void add_sql_table(const SourceDatabase& database, const std::string& shown,
                   const std::string& table, TableList& tables) {
  std::vector<std::string> names;
  std::map<int, std::size_t> key;
  // A virtual generated column (2) is no data, but a program of the file's that could run for long.
  database.each_row("PRAGMA table_xinfo(" + replica::sql_name(table) + ")", [&](sqlite3_stmt* row) {
    if (sqlite3_column_int(row, 6) == 2) return;
    if (const int place = sqlite3_column_int(row, 5); place > 0) key[place] = names.size();
    names.emplace_back(column_text(row, 1));
  });
  TableText text{shown + "/" + table, {}, TableText::Lines::are_rows};
  if (!is_utf8(table + joined(names, ","))) {
    throw unreadable(fmt::format("{} has a name that is not UTF-8", text.name),
                     "pick its other tables with --table");
  }
  std::string out;
  const auto flush = [&] {
    tables.budget.add_unpacked(out.size(), text.name);
    text.bytes.append(out);
    out.clear();
  };
  const std::string sql =
      fmt::format("SELECT {} FROM {}", joined(vector_of(names, replica::sql_name), ", "),
                  replica::sql_name(table));
  database.each_row(sql, [&](sqlite3_stmt* row) {
    for (int column = 0; column < std::ssize(names); ++column) {
      append_sql_value(out += column == 0 ? '[' : ',', row, column);
      if (out.size() > piece_bytes) flush();
    }
    out += "]\n";
  });
  flush();
  const std::shared_ptr<const Grid> grid = array_lines(text);
  const auto key_columns = vector_of(key, [](const auto& entry) { return entry.second; });
  const auto rows = [grid, names, key_columns](const Layout& layout) {
    return rows_named(names, key_columns, grid, layout);
  };
  tables.add({text.name, table, rows}, text.bytes);
}

}  // namespace

void add_sql_tables(const NamedBytes& file, TableList& tables) {
  const SourceDatabase database{file};
  std::vector<std::string> names;
  // Views, virtual tables and the tables that those keep for themselves hold no data of their own.
  database.each_row(
      R"(SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'sqlite\_%' ESCAPE '\'
         AND name IN (SELECT name FROM pragma_table_list WHERE type = 'table'))",
      [&](sqlite3_stmt* row) { names.emplace_back(column_text(row, 0)); });
  std::error_code no_log;
  const std::uint64_t log_bytes = file_size(with_suffix(file.path, "-wal"), no_log);
  if (!file.path.empty()) tables.budget.add_packed(no_log ? 0 : log_bytes);
  for (const std::string& name : names) {
    if (tables.wants(name)) add_sql_table(database, file.shown, name, tables);
  }
  if (!database.is_locked()) file.bytes.require_unchanged();
}

}  // namespace omnigraph::importing
