#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "lib/import/read/options.hpp"
#include "lib/import/read/row_source.hpp"

/// RFC 4180, with any line ends. A quote opens a cell only at its start, and is text elsewhere.
namespace omnigraph::importing {

struct CsvDialect {
  char separator = ',';
  char quote = '"';     ///< 0 if no cell is quoted.
  char escape = 0;      ///< 0 if there is none.
  bool spaced = false;  ///< A space after a separator belongs to it.
};

/// What the flags say. Throws if they contradict each other.
[[nodiscard]] CsvDialect dialect_of(const Layout& layout);

/// Finds where rows end, by their quotes and escapes alone.
class CsvRowEnds {
 public:
  /// `text` begins with a row.
  CsvRowEnds(std::string_view text, CsvDialect dialect);

  /// The first line end from `enough` on that ends a row, or else the size of the text. `begin` is
  /// that of a row, and neither goes back from one call to the next.
  [[nodiscard]] std::size_t find(std::size_t begin, std::size_t enough);
  /// The quote that `find` has found to be still open where the text ends; otherwise npos.
  [[nodiscard]] std::size_t open_quote() const { return open_quote_; }

 private:
  /// The next place of one byte, which is looked for again only once it is passed.
  struct Next {
    char byte;
    std::size_t at;
  };
  [[nodiscard]] Next first(char byte) const;
  [[nodiscard]] std::size_t from(Next& next, std::size_t at) const;
  [[nodiscard]] bool begins_cell(std::size_t at, std::size_t plain_from) const;

  std::string_view text_;
  CsvDialect dialect_;
  Next line_feed_, return_, quote_, escape_;
  std::size_t open_quote_ = std::string_view::npos;
};

/// Gives rows as `Grid::splitter` does. With a `width`, it throws for a quoted cell whose lines
/// read as rows of that many cells.
[[nodiscard]] std::unique_ptr<RowSplitter> csv_splitter(const TableText& text, CsvDialect dialect,
                                                        std::size_t width);

/// The names in an argument of --header.
[[nodiscard]] std::vector<std::string> names_in(std::string_view header);

/// Finds the separator and the header.
[[nodiscard]] std::unique_ptr<RowSource> csv_rows(const TableText& text, const Layout& layout);

}  // namespace omnigraph::importing
