#pragma once

#include <sqlite3.h>

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/replica/sqlite/sqlite_dialect.hpp"
#include "lib/sql/session.hpp"

/// SQLite's interface for virtual tables, as three small classes.
namespace omnigraph::sql {

using Value = replica::SqliteValue;

/// What a column is to the search for rows.
enum class ColumnRole : std::uint8_t {
  none,
  argument,  ///< The hidden column that takes the argument in `Shops('main~3')`.
  id,
  key,  ///< A property whose value spells the id.
  from,
  to,
  type,
  commit,
  position,
  time,
};

struct TableColumn {
  std::string name;
  std::string declared_type;
  ColumnRole role = ColumnRole::none;
  bool hidden = false;
  /// The last slot of its property or end, if it shows one. In a history table there is one more
  /// for each time that a dropped property came back.
  std::vector<Slot> slots;
};

/// One comparison of the query's WHERE or ON, with a value that is neither null nor a BLOB.
struct SearchTerm {
  enum class Operator : std::uint8_t { equal, at_least, above, at_most, below };

  ColumnRole role = ColumnRole::none;
  Operator op = Operator::equal;
  std::string text;  ///< The value, as SQLite turns it into text.
  /// Whether a TEXT column is compared with `text`. If not, '7', '07' and '7.0' all equal 7.
  bool as_text = true;
  std::optional<double> number;  ///< What an INTEGER column is compared with, if it is a number.
};

/// What a scan may use to leave rows out. SQLite tests each row again, so it may give too many.
struct Search {
  std::vector<SearchTerm> comparisons;
  bool newest_first = false;  ///< Rows with a position must come in its order, or in the reverse.

  /// The first equality on such a column; null if there is none.
  [[nodiscard]] const SearchTerm* equal(ColumnRole role) const;
};

/// One pass over a table at a time.
class TableScan {
 public:
  TableScan() = default;
  TableScan(const TableScan&) = delete;
  TableScan& operator=(const TableScan&) = delete;
  virtual ~TableScan() = default;

  /// Begins a pass. A join does so for each row of its other side, so it must be cheap.
  virtual void start(const Search& search) = 0;
  /// Moves to the first or next row; false after the last.
  virtual bool next() = 0;
  /// What it views lasts until the next call.
  [[nodiscard]] virtual Value value(std::size_t column) = 0;
  /// Tells the row from every other of its table, in any pass.
  [[nodiscard]] virtual std::string row_key() = 0;
};

struct VirtualTable {
  std::vector<TableColumn> columns;
  double rows = 0;  ///< A guess, which decides the order of a join.
  std::function<std::unique_ptr<TableScan>()> scan;
};

struct NamedTable {
  Session* session = nullptr;
  std::string name;
  std::function<VirtualTable(Session&)> make;  ///< Called only if the query names the table.
  bool listed = true;
};

/// For a function that SQLite calls: keeps what `work` throws in the session, and returns a code.
template <class Work>
int guarded(Session& session, const Work& work) noexcept {
  try {
    work();
    return SQLITE_OK;
  } catch (...) {
    session.failure = std::current_exception();
    return SQLITE_ERROR;
  }
}

/// Makes `table` known to `db`. It and its session must outlive the connection.
void add_virtual_table(sqlite3* db, NamedTable& table);

}  // namespace omnigraph::sql
