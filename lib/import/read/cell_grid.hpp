#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/read/options.hpp"
#include "lib/import/read/row_source.hpp"

/// Tables whose cells are told apart by position, and named by a header: CSV, sheets, JSON arrays
/// and SQL tables.
namespace omnigraph::importing {

/// Lines of cells, before anything is known of a header.
class Grid {
 public:
  explicit Grid(TableText own) : text{std::move(own)} {}
  Grid(const Grid&) = delete;
  Grid& operator=(const Grid&) = delete;
  virtual ~Grid() = default;

  /// `width` is that of the header, or 0.
  [[nodiscard]] virtual std::unique_ptr<RowSplitter> splitter(std::size_t width) const = 0;
  /// All the rows from the one at `offset` on.
  [[nodiscard]] virtual std::vector<Piece> pieces_from(std::uint64_t offset) const = 0;
  /// Whether `""` in a column of text is the empty string; in any other column it is null. `header`
  /// is that line's text, or empty if there is none.
  [[nodiscard]] virtual bool has_empty_strings(std::string_view header) const = 0;

  TableText text;
  TableFacts facts;             ///< Those that the header has no part in.
  std::uint64_t begin = 0;      ///< What comes before this is no line of cells.
  std::size_t sheet_width = 0;  ///< If not 0, every line has this many cells, written or not.
};

/// A copy of a row of a grid.
struct GridLine {
  Piece at;
  std::vector<std::string> cells;  ///< Up to the last that is not blank.
  std::size_t width = 0;           ///< With the blank ones at its end.
  std::size_t filled = 0;
  bool broken = false;
};

/// Where the header of a grid is, and how well the lines below it fit.
struct Heading {
  std::vector<std::string> names;  ///< As written. None if there is neither a line nor --header.
  std::optional<Piece> line;       ///< Absent if the names are not from the text.
  std::uint64_t rows_begin = 0;
  std::vector<Piece> above;  ///< The lines that are left out.
  std::size_t titles = 0;    ///< How many of them --skip did not ask for.
  std::string first_title;

  std::size_t width = 0;    ///< Of the header, or else of the first row.
  std::size_t known = 0;    ///< How many of the stored columns it has.
  double evenness = 0;      ///< The share of the first lines that have its width.
  bool begins_well = true;  ///< Whether the row right below it does.
};

/// The first hundred lines from `offset` that are not blank, or fewer if they are long.
[[nodiscard]] std::vector<GridLine> first_lines(const Grid& grid, std::uint64_t offset);
[[nodiscard]] Heading find_heading(const Grid& grid, const Layout& layout);

/// The rows below `heading`. On a first import, throws if the header or the last row is in doubt.
[[nodiscard]] std::unique_ptr<RowSource> rows_below(Heading heading,
                                                    std::shared_ptr<const Grid> grid,
                                                    const Layout& layout);
/// Every line is a row, and the source itself has named the columns, and those at `key` its key.
[[nodiscard]] std::unique_ptr<RowSource> rows_named(std::vector<std::string> names,
                                                    const std::vector<std::size_t>& key,
                                                    std::shared_ptr<const Grid> grid,
                                                    const Layout& layout);

}  // namespace omnigraph::importing
