#pragma once

#include <chrono>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "lib/format/grid.hpp"
#include "omnigraph/graph.hpp"

/// SQLite's SQL over tables that read a store in place. docs/sql.md describes the tables.
namespace omnigraph {

struct SqlRequest {
  std::string query;  ///< One statement that only reads.
  std::string branch{main_branch};
  /// By name, without the `:`. One that is spelled as SQLite prints a number is bound as that.
  std::map<std::string, std::string> parameters;
  std::optional<std::uint64_t> max_rows;
  std::optional<std::chrono::milliseconds> time_limit;  ///< Past it, the query throws.
};

struct SqlResult {
  std::uint64_t rows = 0;
  bool cut = false;                   ///< There are more than `max_rows`.
  std::vector<std::string> warnings;  ///< Where the rows may be less than the user expects.
};

/// Runs a query on one state of the store, and holds up no writer. Throws a gap if it needs history
/// that cleanup has reclaimed. `grid` begins when the first row is ready or it is known that there
/// is none. It gets a BLOB as the text `base64:…`.
SqlResult run_sql(Graph& graph, const SqlRequest& request, GridWriter& grid);

struct SqlTable {
  std::string name;
  std::vector<std::string> columns;  ///< Those that `SELECT *` gives.
};

/// The table of each type, then those of their histories, then `changes` and `commits`.
[[nodiscard]] std::vector<SqlTable> list_sql_tables(Graph& graph,
                                                    std::string_view branch = main_branch);

/// A name as a person would write it in a query: in quotes only where SQL may need them.
[[nodiscard]] std::string name_in_sql(const std::string& name);

}  // namespace omnigraph
