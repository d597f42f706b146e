#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "lib/import/import.hpp"
#include "lib/import/read/cell.hpp"
#include "lib/io/stored_text.hpp"

namespace omnigraph::importing {

inline constexpr std::size_t max_row_bytes = std::size_t{32} << 20;
inline constexpr std::size_t max_columns = 16'384;
/// A piece ends with the row that takes it past this size.
inline constexpr std::size_t piece_bytes = std::size_t{256} << 10;

/// For `Dump::records`: the rows are a top array, or one top object after another.
inline constexpr std::string_view in_top_array = "\n[";
inline constexpr std::string_view in_lines = "\n{";

/// Something that the user should know. A backfill counts those of one topic together.
struct Remark {
  std::string topic;
  std::string text;
};

/// A file's text, and what messages call it.
struct Source {
  std::string name;
  StoredText text;

  /// As in "line 3 of a.csv".
  [[nodiscard]] std::string place(std::uint64_t offset) const;
  /// For what makes the whole file unreadable.
  [[nodiscard]] Error fault(std::uint64_t offset, std::string_view what,
                            std::string_view hint) const;
  [[nodiscard]] Error past_limit(std::uint64_t offset, std::string_view resource,
                                 std::uint64_t limit, std::uint64_t actual,
                                 std::string_view what) const;
};

struct ColumnName {
  std::string name;    ///< No other column of its file has it.
  std::string remark;  ///< Why it is not what the file says; empty if it is.
  bool unnamed = false;
  std::uint64_t position = 0;  ///< Orders the columns as the file first has them.
};

struct Row {
  std::uint64_t offset = 0;  ///< In the file's text.
  std::string_view text;
  std::vector<Cell> cells;
  bool repeats_header = false;
  std::string_view fault;  ///< The reason why it is a bad row; empty if it is none.
  std::string detail;
  std::ptrdiff_t surplus = 0;  ///< How many more cells it has than the header.
  bool garbled = false;        ///< Its cells may not be those that were meant, nor its key.

  [[nodiscard]] bool is_sound() const { return fault.empty() && !repeats_header; }
};

/// Takes one piece of a file apart. For one thread.
class RowParser {
 public:
  RowParser() = default;
  RowParser(const RowParser&) = delete;
  RowParser& operator=(const RowParser&) = delete;
  virtual ~RowParser() = default;

  virtual void start(std::string_view piece, std::uint64_t offset) = 0;
  /// False after the last row. What `row` views lasts until the next call.
  virtual bool next(Row& row) = 0;
};

struct DumpOptions {
  std::optional<ImportFormat> format;
  Settings settings;
  bool pad = false;
  const Type* stored = nullptr;  ///< Its properties help where two separators would do.
  /// The last file's `Dump::records`.
  std::optional<std::string> usual_records;
  bool records_are_given = false;  ///< By a flag, and not only by a note.
};

/// The rows of one file. Opening it finds where they are, and cuts them into pieces that can be
/// parsed apart, in any order and as often as wanted.
class Dump {
 public:
  struct Piece {
    std::uint64_t begin;
    std::uint64_t end;
  };
  class Cursor;

  Dump(const Source& source, const DumpOptions& options);
  Dump(const Dump&) = delete;
  Dump& operator=(const Dump&) = delete;
  virtual ~Dump() = default;

  [[nodiscard]] const Source& source() const { return source_; }
  /// The separator of a CSV file, and 0 for JSON.
  [[nodiscard]] virtual char separator() const { return 0; }
  [[nodiscard]] const std::vector<Piece>& pieces() const { return pieces_; }
  /// Where JSON was found to have the rows, if no flag said so: a key, or the top.
  [[nodiscard]] const std::optional<std::string>& records() const { return records_; }
  /// Whether it has rows so long that a thread for each would take too much memory.
  [[nodiscard]] bool has_huge_rows() const;
  [[nodiscard]] const std::vector<Remark>& remarks() const { return remarks_; }

  /// JSON has only those that parsing has met so far. Any thread may ask.
  [[nodiscard]] std::size_t column_count() const;
  [[nodiscard]] ColumnName column(std::size_t index) const;

  /// From now on, a row with no value in this column is a bad one.
  void require_key(std::uint32_t column) { keys_.push_back(column); }

  /// Visits the rows in order, on this thread, until `visit` returns false.
  void each_row(const std::function<bool(const Row&)>& visit);
  /// Visits each line of `text`, which is at `offset` in a CSV file, as if it were a row by itself.
  void each_line(std::string_view text, std::uint64_t offset,
                 const std::function<void(const Row&)>& visit);
  /// The bytes of the lines that --skip leaves out of a CSV file.
  [[nodiscard]] virtual std::uint64_t skipped_bytes() const { return 0; }

 protected:
  [[nodiscard]] virtual std::unique_ptr<RowParser> parser() = 0;

  const Source& source_;
  std::vector<Piece> pieces_;
  std::optional<std::string> records_;
  std::vector<Remark> remarks_;
  mutable std::mutex mutex_;  ///< Guards the columns.
  std::vector<ColumnName> columns_;

 private:
  std::vector<std::string> null_words_;
  std::vector<std::uint32_t> keys_;
};

/// One thread's way through the pieces of a dump.
class Dump::Cursor {
 public:
  explicit Cursor(Dump& dump) : dump_{dump}, parser_{dump.parser()} {}

  void go_to(const Piece& piece);
  /// Null after the piece's last row. A cell that --null names is left out, like an empty one.
  [[nodiscard]] const Row* next();

 private:
  Dump& dump_;
  std::unique_ptr<RowParser> parser_;
  std::string bytes_;
  Row row_;
};

/// `source` must outlive the result. Throws if it is no whole table.
[[nodiscard]] std::unique_ptr<Dump> open_dump(const Source& source, const DumpOptions& options);
[[nodiscard]] std::unique_ptr<Dump> open_csv(const Source& source, const DumpOptions& options);
/// Without a format in `options`, one object that holds no array is itself a row.
[[nodiscard]] std::unique_ptr<Dump> open_json(const Source& source, const DumpOptions& options);

/// The name for the column that a file calls `raw`, at `position` from 1. `is_taken` tells the
/// names of its other columns.
[[nodiscard]] ColumnName name_column(std::string_view raw, std::size_t position,
                                     const std::function<bool(const std::string&)>& is_taken);

}  // namespace omnigraph::importing
