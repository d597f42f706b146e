#pragma once

#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

/// RFC 4180, with any line ends. A quote opens a cell only at its start, and is text elsewhere.
namespace omnigraph::importing {

struct CsvDialect {
  char separator = ',';
  bool spaced = false;  ///< A space after a separator belongs to it.
};

/// Splits text that begins with a row into rows and cells.
class CsvScanner {
 public:
  /// It keeps one cell more than `most_cells` of a row, and only counts the rest.
  CsvScanner(CsvDialect dialect, std::size_t most_cells)
      : dialect_{dialect}, most_cells_{most_cells} {}

  void start(std::string_view text);
  /// Moves to the next row that has more than separators and spaces; false after the last.
  bool next();

  /// These describe the row, until the next call.
  [[nodiscard]] const std::vector<std::string_view>& cells() const { return cells_; }
  [[nodiscard]] std::size_t begin() const { return begin_; }
  /// Before its line end.
  [[nodiscard]] std::size_t end() const { return end_; }
  [[nodiscard]] bool has_text_after_quote() const { return text_after_quote_; }
  /// In a spaced dialect: whether a separator has an unquoted cell right behind it.
  [[nodiscard]] bool unspaced() const { return unspaced_; }
  /// And whether one has the space.
  [[nodiscard]] bool spaced() const { return spaced_; }

 private:
  void read_row();
  std::string_view read_quoted();
  std::string_view read_plain();

  CsvDialect dialect_;
  std::size_t most_cells_;
  std::string_view text_;
  std::size_t at_ = 0;
  std::size_t begin_ = 0;
  std::size_t end_ = 0;
  bool text_after_quote_ = false;
  bool unspaced_ = false;
  bool spaced_ = false;
  std::vector<std::string_view> cells_;
  std::string unescaped_;
};

/// Where the rows of a text end, found by its quotes alone. It agrees with CsvScanner.
struct CsvExtent {
  std::size_t whole_rows = 0;  ///< The bytes up to the last line end outside quotes.
  /// The quote that the text ends in, if any.
  std::size_t open_quote = std::string_view::npos;
};
/// It stops at the first line end from `enough` on.
[[nodiscard]] CsvExtent csv_extent(std::string_view text, CsvDialect dialect, std::size_t enough);

}  // namespace omnigraph::importing
