#include "lib/sql/sql.hpp"

#include <fmt/format.h>
#include <sqlite3.h>

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <new>
#include <set>

#include "lib/sql/tables.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/error.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph {
namespace {

using PreparedQuery = std::unique_ptr<sqlite3_stmt, int (*)(sqlite3_stmt*)>;

// The shortest text that reads back as the same number. SQLite's own has only 15 digits.
void set_real_text(std::string& text, double real) {
  if (std::isinf(real)) {
    text = real < 0 ? "-9e999" : "9e999";
    return;
  }
  text = fmt::format("{}", real);
  if (text.find_first_of(".e") == std::string::npos) text += ".0";
}

void read_result(sqlite3_stmt* query, int column, GridCell& value) {
  sqlite3_value* result = sqlite3_column_value(query, column);
  const int type = sqlite3_value_type(result);
  value.form = type == SQLITE_NULL                              ? GridCell::Form::null
               : type == SQLITE_INTEGER || type == SQLITE_FLOAT ? GridCell::Form::number
                                                                : GridCell::Form::text;
  if (type == SQLITE_INTEGER) {
    const fmt::format_int digits{sqlite3_value_int64(result)};
    value.text.assign(digits.data(), digits.size());
  } else if (type == SQLITE_FLOAT) {
    set_real_text(value.text, sqlite3_value_double(result));
  } else {
    const auto* bytes = static_cast<const char*>(sqlite3_value_blob(result));
    value.text.assign(bytes == nullptr ? "" : bytes,
                      static_cast<std::size_t>(sqlite3_value_bytes(result)));
    if (type == SQLITE_BLOB)
      value.text = "base64:" + base64_encode(value.text, Base64::standard_padded);
  }
}

// `007` and `3.10` stay text, so no parameter loses a digit.
int bind_parameter(sqlite3_stmt* query, int index, const std::string& text) {
  std::int64_t integer = 0;
  std::from_chars(text.data(), text.data() + text.size(), integer);
  if (std::to_string(integer) == text) return sqlite3_bind_int64(query, index, integer);
  const double real = double_of(text);
  std::string spelled;
  set_real_text(spelled, real);
  if (spelled == text && text.size() <= 15) return sqlite3_bind_double(query, index, real);
  return sqlite3_bind_text64(query, index, text.data(), text.size(), nullptr, SQLITE_UTF8);
}

// Refuses what SQLite counts as only reading, and yet reaches beyond the tables.
int allow_reading(void* /*data*/, int action, const char* first, const char* second,
                  const char* /*database*/, const char* /*trigger*/) {
  switch (action) {
    case SQLITE_ATTACH:
    case SQLITE_DETACH:
    case SQLITE_TRANSACTION:
    case SQLITE_SAVEPOINT:
      return SQLITE_DENY;
    case SQLITE_FUNCTION: {
      // Both reach native code.
      const std::string name = lowered(second);
      return name == "load_extension" || name == "fts3_tokenizer" ? SQLITE_DENY : SQLITE_OK;
    }
    case SQLITE_PRAGMA: {
      const std::string name = lowered(first);
      return name == "table_info" || name == "table_xinfo" ? SQLITE_OK : SQLITE_DENY;
    }
    default:
      return SQLITE_OK;
  }
}

/// A connection with no data of its own, which has the tables of one session.
class QueryConnection {
 public:
  explicit QueryConnection(sql::Session& session) : session_{session}, tables_{tables_of(session)} {
    sqlite3* handle = nullptr;
    const int result =
        sqlite3_open_v2(":memory:", &handle, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX, nullptr);
    db_.reset(handle);
    if (result != SQLITE_OK) throw std::bad_alloc{};
    // By default SQLite takes a misspelled "name" for a string.
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DQS_DML, 0, nullptr);
    sqlite3_db_config(handle, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    sqlite3_limit(handle, SQLITE_LIMIT_ATTACHED, 0);
    sqlite3_set_authorizer(handle, allow_reading, nullptr);
    sqlite3_progress_handler(handle, 10'000, stop_if_due, &session);
    for (sql::NamedTable& table : tables_) add_virtual_table(handle, table);
  }

  [[nodiscard]] PreparedQuery prepare(const std::string& text) {
    if (text.find('\0') != std::string::npos)
      throw Error{ErrorKind::bad_request, "the query has a NUL in it", "save it as UTF-8"};
    const char* rest = without_mark(text).data();
    PreparedQuery query = prepare_next(rest);
    if (!query) throw Error{ErrorKind::bad_request, "the query is empty", tables_hint};
    if (sqlite3_stmt_readonly(query.get()) == 0) throw refusal();
    while (*rest != '\0') {
      if (prepare_next(rest))
        throw Error{ErrorKind::bad_request, "there is more than one statement",
                    "run one at a time"};
    }
    return query;
  }

  void bind(sqlite3_stmt* query, const std::map<std::string, std::string>& parameters) {
    std::set<std::string> used;
    for (int index = 1; index <= sqlite3_bind_parameter_count(query); ++index) {
      const char* spelled = sqlite3_bind_parameter_name(query, index);
      const std::string name = spelled == nullptr ? std::to_string(index) : spelled + 1;
      const auto given = parameters.find(name);
      if (given == parameters.end()) {
        throw Error{ErrorKind::bad_request, fmt::format("the parameter '{}' has no value", name),
                    fmt::format("pass --param {}=VALUE", shell_word(name))};
      }
      check(bind_parameter(query, index, given->second));
      used.insert(name);
    }
    for (const auto& [name, value] : parameters) {
      if (used.contains(name)) continue;
      throw Error{ErrorKind::bad_request, fmt::format("the query has no parameter '{}'", name),
                  fmt::format("write :{} in it, or leave that --param out", name)};
    }
  }

  bool step(sqlite3_stmt* query) {
    const int result = sqlite3_step(query);
    if (result != SQLITE_ROW && result != SQLITE_DONE) check(result);
    return result == SQLITE_ROW;
  }

 private:
  static constexpr const char* tables_hint =
      "'omnigraph sql' on a terminal lists the tables and their columns";

  static int stop_if_due(void* data) noexcept {
    auto& session = *static_cast<sql::Session*>(data);
    return sql::guarded(session, [&] { session.keep_going(); });
  }

  static Error refusal() {
    return {ErrorKind::bad_request,
            "a query only reads: writes, ATTACH, PRAGMA and extensions are refused",
            "change the graph with 'omnigraph import' or 'omnigraph mutate'"};
  }

  // Null for a comment or blanks.
  PreparedQuery prepare_next(const char*& text) {
    sqlite3_stmt* handle = nullptr;
    const int result = sqlite3_prepare_v2(db_.get(), text, -1, &handle, &text);
    PreparedQuery query{handle, sqlite3_finalize};
    check(result);
    return query;
  }

  void check(int result) {
    if (result == SQLITE_OK) return;
    if (session_.failure) std::rethrow_exception(session_.failure);
    if (result == SQLITE_NOMEM) throw std::bad_alloc{};
    const std::string message = sqlite3_errmsg(db_.get());
    if (result == SQLITE_AUTH || message.starts_with("not authorized") ||
        message.ends_with("may not be modified"))
      throw refusal();
    if (result == SQLITE_FULL || result == SQLITE_IOERR || result == SQLITE_CANTOPEN)
      throw Error{ErrorKind::internal, "cannot sort for the query: " + message,
                  "free some space in $TMPDIR"};
    constexpr std::string_view no_table = "no such table: ";
    if (message.starts_with(no_table)) {
      const auto names = vector_of(tables_, &sql::NamedTable::name);
      throw Error{ErrorKind::bad_request,
                  message + did_you_mean(message.substr(no_table.size()), names), tables_hint};
    }
    Error error{ErrorKind::bad_request, message, "the query is in SQLite's SQL"};
    if (message.starts_with("no such column"))
      error.hint = fmt::format("text stands in 'single' quotes, and a name in \"double\" ones; {}",
                               tables_hint);
    throw Error{error};
  }

  sql::Session& session_;
  std::vector<sql::NamedTable> tables_;
  std::unique_ptr<sqlite3, int (*)(sqlite3*)> db_{nullptr, sqlite3_close};
};

}  // namespace

SqlResult run_sql(Graph& graph, const SqlRequest& request, GridWriter& grid) {
  sql::Session session{graph, request.branch};
  if (request.time_limit) session.deadline = std::chrono::steady_clock::now() + *request.time_limit;
  QueryConnection connection{session};
  const PreparedQuery query = connection.prepare(request.query);
  connection.bind(query.get(), request.parameters);

  bool has_row = connection.step(query.get());
  const int count = sqlite3_column_count(query.get());
  std::vector<std::string> names;
  names.reserve(static_cast<std::size_t>(count));
  for (int column = 0; column < count; ++column)
    names.emplace_back(sqlite3_column_name(query.get(), column));
  grid.begin(names);

  SqlResult result;
  std::vector<GridCell> values(names.size());
  for (; has_row && result.rows != request.max_rows; has_row = connection.step(query.get())) {
    for (int column = 0; column < count; ++column)
      read_result(query.get(), column, values[static_cast<std::size_t>(column)]);
    grid.row(values);
    ++result.rows;
  }
  session.tx.confirm();
  grid.finish();
  result.cut = has_row;
  result.warnings = std::move(session.warnings);
  return result;
}

std::vector<SqlTable> list_sql_tables(Graph& graph, std::string_view branch) {
  sql::Session session{graph, branch};
  std::vector<SqlTable> tables;
  for (const sql::NamedTable& table : tables_of(session)) {
    if (!table.listed) continue;
    tables.push_back({table.name, {}});
    for (const sql::TableColumn& column : table.make(session).columns) {
      if (!column.hidden) tables.back().columns.push_back(column.name);
    }
  }
  return tables;
}

std::string name_in_sql(const std::string& name) {
  const bool bare =
      std::ranges::all_of(name, [](unsigned char c) { return std::isalnum(c) != 0 || c == '_'; }) &&
      !is_digit(name[0]) && sqlite3_keyword_check(name.data(), static_cast<int>(name.size())) == 0;
  return bare ? name : replica::sql_name(name);
}

}  // namespace omnigraph
