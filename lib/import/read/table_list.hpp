#pragma once

#include <cstdint>
#include <set>
#include <string>
#include <vector>

#include "lib/import/read/input_tables.hpp"
#include "lib/import/read/unpack.hpp"

namespace omnigraph::importing {

/// Each may hold a file open.
inline constexpr std::size_t max_tables = 500;

/// Gathers the tables of one input, as the reader of each kind of file finds them.
class TableList {
 public:
  explicit TableList(std::vector<std::string> picked) : picked_{std::move(picked)} {}

  /// Whether --sheet and --table let the table `member` be taken.
  [[nodiscard]] bool wants(const std::string& member);
  /// `bytes` are those that the table holds on to.
  void add(InputTable table, StoredText bytes);
  /// Throws if the input `name` has no table, or lacks one that was asked for.
  [[nodiscard]] std::vector<InputTable> finish(const std::string& name);

  UnpackBudget budget;

 private:
  std::vector<std::string> picked_;
  std::vector<std::string> offered_;  ///< The first few.
  std::set<std::string> found_;       ///< Among `picked_`.
  std::vector<InputTable> tables_;
  std::uint64_t bytes_ = 0;
};

/// Adds the sheets of the archive `package`; false if it is no workbook. A lone sheet that nobody
/// has named is called `member`.
[[nodiscard]] bool add_sheets(Package& package, const std::string& member, TableList& tables);

/// Adds the tables of a SQLite database, as they were at one moment.
void add_sql_tables(const NamedBytes& file, TableList& tables);

}  // namespace omnigraph::importing
