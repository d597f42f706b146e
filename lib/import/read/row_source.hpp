#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "lib/import/read/cell.hpp"
#include "lib/import/read/faults.hpp"
#include "lib/io/stored_text.hpp"

/// The rows of one table, whatever kind of file they came in.
namespace omnigraph::importing {

inline constexpr std::size_t max_row_bytes = std::size_t{32} << 20;
inline constexpr std::size_t max_columns = 16'384;
/// A piece ends with the row that takes it past this size.
inline constexpr std::size_t piece_bytes = std::size_t{256} << 10;

/// Something that the user should know. A backfill counts those of one topic together.
struct Remark {
  std::string topic;
  std::string text;
};

struct ColumnName {
  std::string name;    ///< No other column of its table has it.
  std::string remark;  ///< Why it is not what the file says; empty if it is.
  bool unnamed = false;
  std::uint64_t position = 0;  ///< Orders the columns as the file first has them.
};

struct Row {
  std::uint64_t offset = 0;  ///< Its place: below `RowSource::size`, and rising from row to row.
  std::string_view text;     ///< As written, without its line end.
  std::vector<Cell> cells;   ///< Those that are not null.
  bool repeats_header = false;
  std::string_view fault;  ///< The reason why it is a bad row; empty if it is none.
  std::string detail;
  std::uint32_t width = 0;  ///< In a grid: how many cells it has, with those that are null.
  bool garbled = false;     ///< Its cells may not be those that were meant, nor its key.

  [[nodiscard]] bool is_sound() const { return fault.empty() && !repeats_header; }
};

/// Whole rows, from one place up to another. `begin` may be moved up to any row's offset.
struct Piece {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;
};

/// UTF-8 text that holds rows, and what messages call its parts.
struct TableText {
  enum class Lines : std::uint8_t { of_text, are_rows, are_files };

  std::string name;  ///< As in `a.csv`, `gtfs.zip/stops.txt` or `report.xlsx/Sales`.
  StoredText bytes;
  Lines lines = Lines::of_text;

  /// As in "line 3 of a.csv" or "row 3 of report.xlsx/Sales".
  [[nodiscard]] std::string place(std::uint64_t offset) const;
  /// For what makes the whole table unreadable.
  [[nodiscard]] Error fault(std::uint64_t offset, std::string_view what, std::string_view hint,
                            std::vector<std::string> other_hints = {}) const;
  [[nodiscard]] Error row_too_long(std::uint64_t offset, std::uint64_t row_bytes) const;
  [[nodiscard]] Error past_limit(std::uint64_t offset, std::string_view resource,
                                 std::uint64_t limit, std::uint64_t actual,
                                 std::string_view what) const;
  /// Throws unless `part` of the text is UTF-8, and then names the first line that is not.
  void require_utf8(std::string_view part) const;
};

/// What opening a table has found out about it.
struct TableFacts {
  /// Whether a header lists the columns. If not, each row names its own, and a column is known
  /// only once a row that has it was split.
  bool has_header = false;
  /// That of a CSV file, which says how it may spell numbers; otherwise 0.
  char separator = 0;
  /// Whether the text stops without a line end, as a CSV download that is cut off would.
  bool ends_in_mid_line = false;
  /// The columns that the source itself has as its key.
  std::vector<std::string> key;
  /// What was decided and is to be kept, as arguments of --header and --records; else empty.
  std::string header;
  std::string records;
  /// Two tables with the same `reading` make the same named cells of the same `Row::text`.
  std::string reading;
  std::vector<Remark> remarks;
  /// For a stored type: a last row of totals, which is an error unless it is stored as an entity.
  struct Totals {
    Piece row;
    Error error;
  };
  std::optional<Totals> totals;
};

/// Takes the pieces of one table apart. For one thread.
class RowSplitter {
 public:
  RowSplitter() = default;
  RowSplitter(const RowSplitter&) = delete;
  RowSplitter& operator=(const RowSplitter&) = delete;
  virtual ~RowSplitter() = default;

  /// `piece` begins with a row, and is at `offset` in its table.
  virtual void start(std::string_view piece, std::uint64_t offset) = 0;
  /// Gives `row` the offset and the text of the next row; false after the last.
  [[nodiscard]] virtual bool skim(Row& row) = 0;
  /// Gives all of the next row that is not blank.
  [[nodiscard]] virtual bool next(Row& row) = 0;
};

/// Opening it finds where the rows are, and cuts them into pieces that threads can read apart, in
/// any order and as often as wanted. Every method may be called from any thread.
class RowSource {
 public:
  class Cursor;

  RowSource(const RowSource&) = delete;
  RowSource& operator=(const RowSource&) = delete;
  virtual ~RowSource() = default;

  [[nodiscard]] const std::string& name() const { return text_.name; }
  /// For `place`, `fault`, `bytes.line_at` and `bytes.require_unchanged`.
  [[nodiscard]] const TableText& text() const { return text_; }
  [[nodiscard]] std::uint64_t size() const { return text_.bytes.size(); }
  [[nodiscard]] const TableFacts& facts() const { return facts_; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  /// The lines that were left out above the header and at the end. Those that are sound as rows
  /// may have been meant as rows.
  [[nodiscard]] const std::vector<Piece>& left_out() const { return left_out_; }
  /// Whether it has rows so long that a thread for each would take too much memory.
  [[nodiscard]] bool has_huge_rows() const;

  [[nodiscard]] std::size_t column_count() const;
  [[nodiscard]] ColumnName column(std::size_t index) const;

 protected:
  RowSource(TableText text, std::vector<std::string> null_words);
  [[nodiscard]] virtual std::unique_ptr<RowSplitter> splitter() const = 0;
  /// Holds a row that was split to the header, if there is one.
  virtual void check_row(Row& /*row*/) const {}

  TableText text_;
  TableFacts facts_;
  std::vector<Piece> pieces_;
  std::vector<Piece> left_out_;
  mutable std::mutex mutex_;  ///< Guards the columns, which grow where there is no header.
  mutable std::vector<ColumnName> columns_;

 private:
  std::vector<std::string> null_words_;
};

/// One thread's way through the pieces of a source. What it gives lasts until it moves on.
class RowSource::Cursor {
 public:
  /// `next` goes through the `pieces`, which must outlive it, without any `go_to`.
  explicit Cursor(const RowSource& source, std::span<const Piece> pieces = {});

  /// Throws unless the piece is UTF-8.
  void go_to(const Piece& piece);
  /// Null after the last row.
  [[nodiscard]] const Row* next();

  /// Cheaper than `next`: moves to the next row and gives its `Row::text`, without looking at
  /// its cells. It is empty after the piece's last row, and lasts until `go_to`.
  [[nodiscard]] std::string_view skim();
  /// The place of the row that `skim` gave.
  [[nodiscard]] std::uint64_t offset() const { return row_.offset; }

 private:
  const RowSource& source_;
  std::span<const Piece> pieces_;  ///< Those that are yet to come.
  std::unique_ptr<RowSplitter> splitter_;
  std::string scratch_;
  Row row_;
};

/// The name for the column that a file calls `raw`, at `position` from 1. While `is_taken`, it gets
/// `number` as a suffix, which counts up.
[[nodiscard]] ColumnName name_column(std::string_view raw, std::size_t position,
                                     std::size_t& number,
                                     const std::function<bool(const std::string&)>& is_taken);

}  // namespace omnigraph::importing
