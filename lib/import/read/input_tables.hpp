#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/import/read/options.hpp"
#include "lib/import/read/row_source.hpp"
#include "omnigraph/import.hpp"

/// An input of any kind, opened into its tables.
namespace omnigraph::importing {

/// One table of an input, unpacked and decoded. It is cheap to copy, and its rows outlive it.
struct InputTable {
  /// What messages call it, as in `a.csv` or `gtfs.zip/stops.txt`.
  std::string name;
  /// What its input calls it, without folders and extensions: `stops`, a sheet's name or a SQL
  /// table's. Empty if it is the whole input, which is then named by its path.
  std::string member;
  /// Finds the rows. Throws if it is no whole table, or can be read in two ways.
  std::function<std::unique_ptr<RowSource>(const Layout&)> rows;
};

struct NamedBytes {
  std::string name;  ///< Its ending may tell the kind of file.
  StoredText bytes;
  std::string shown;  ///< What messages call it, if not `name`.
  Path path;          ///< Where it is on disk, if it is; a database may have more beside it.
};

/// The tables of a file or folder, of which there is at least one. "-" is standard input.
[[nodiscard]] std::vector<InputTable> tables_at(const std::string& path,
                                                const InputOptions& options);
/// The same for a file that is given as bytes.
[[nodiscard]] std::vector<InputTable> tables_in(const NamedBytes& file,
                                                const InputOptions& options);

/// Whether the file at `path` within a folder or an archive would be read.
[[nodiscard]] bool is_table_name(std::string_view path, const InputOptions& options);

/// Gives each file of a folder in turn, named by its path within the folder.
using EachFile = std::function<void(const std::function<void(const NamedBytes&)>& take)>;
/// The same for the folder `name`, whose files are given as bytes.
[[nodiscard]] std::vector<InputTable> tables_among(const std::string& name, const EachFile& files,
                                                   const InputOptions& options);

}  // namespace omnigraph::importing
