#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstring>
#include <tuple>

#include "lib/import/read/csv.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

// The quote that closes the cell whose text begins at `from`, or else the size of the text.
std::size_t closing_quote(std::string_view text, std::size_t from, CsvDialect dialect) {
  for (std::size_t at = from; at < text.size(); at += 2) {
    if (dialect.escape == 0) at = std::min(text.find(dialect.quote, at), text.size());
    while (at < text.size() && text[at] != dialect.quote && text[at] != dialect.escape) ++at;
    if (at == text.size()) break;
    if (text[at] == dialect.quote && (at + 1 == text.size() || text[at + 1] != dialect.quote))
      return at;
  }
  return text.size();
}

class CsvSplitter final : public RowSplitter {
 public:
  CsvSplitter(const TableText& table, CsvDialect dialect, std::size_t width)
      : table_{table}, dialect_{dialect}, width_{width}, ends_{"", dialect} {}

  void start(std::string_view piece, std::uint64_t offset) override {
    piece_ = piece;
    offset_ = offset;
    next_row_ = 0;
    ends_ = {piece, dialect_};
  }

  bool skim(Row& row) override {
    while (next_row_ < piece_.size() && is_line_end(piece_[next_row_])) ++next_row_;
    if (next_row_ == piece_.size()) return false;
    const std::size_t begin = next_row_;
    next_row_ = ends_.find(begin, begin);
    row.offset = offset_ + begin;
    row.text = piece_.substr(begin, next_row_ - begin);
    return true;
  }

  bool next(Row& row) override {
    while (skim(row)) {
      if (split(row)) return true;
    }
    return false;
  }

  /// Fills in the rest of a row that has its text. False if it is blank.
  bool split(Row& row) {
    // Files that were joined keep their marks, each before a header.
    text_ = without_mark(row.text);
    at_ = 0;
    unescaped_.clear();
    row.cells.clear();
    row.fault = {};
    has_quotes_ = false;
    std::uint32_t column = 0;
    for (; column <= max_columns; ++column) {
      if (at_ < text_.size() && text_[at_] == dialect_.quote && dialect_.quote != 0) {
        row.cells.push_back({.column = column, .text = read_quoted(row)});
      } else if (const std::string_view cell = read_plain(); !cell.empty()) {
        row.cells.push_back({.column = column, .text = cell});
      }
      if (at_ == text_.size()) break;
      ++at_;
      if (at_ < text_.size() && dialect_.spaced && text_[at_] == ' ') ++at_;
    }
    row.width = column + 1;
    row.garbled = !row.fault.empty();
    if (has_quotes_ && width_ > 1 && has_line_end(text_)) doubt_quotes(row);
    return row.garbled || column > max_columns ||
           std::ranges::any_of(row.cells, [](const Cell& cell) {
             return !cell.text.empty() && (cell.text[0] > ' ' || !trimmed(cell.text).empty());
           });
  }

 private:
  static bool has_line_end(std::string_view text) {
    return text.find('\n') != std::string_view::npos || text.find('\r') != std::string_view::npos;
  }

  std::string_view read_plain() {
    constexpr std::uint64_t ones = 0x0101010101010101;
    const std::size_t first = at_;
    std::size_t at = first;
    if (dialect_.escape != 0) {
      while (at < text_.size() && text_[at] != dialect_.separator)
        at += text_[at] == dialect_.escape ? 2U : 1U;
      at_ = std::min(at, text_.size());
      return unescaped(text_.substr(first, at_ - first), 0);
    }
    // Eight bytes at a time, since most cells are too short for a call of memchr to pay.
    const std::uint64_t separators = ones * static_cast<unsigned char>(dialect_.separator);
    for (std::uint64_t word = 0; at + 8 <= text_.size(); at += 8) {
      std::memcpy(&word, text_.data() + at, 8);
      word = le64toh(word) ^ separators;
      if (const std::uint64_t hits = (word - ones) & ~word & (ones * 0x80); hits != 0) {
        at += static_cast<std::size_t>(std::countr_zero(hits)) / 8;
        break;
      }
    }
    while (at < text_.size() && text_[at] != dialect_.separator) ++at;
    at_ = at;
    return {text_.data() + first, at - first};
  }

  std::string_view read_quoted(Row& row) {
    has_quotes_ = true;
    const std::size_t first = at_ + 1;
    const std::size_t first_quote = std::min(text_.find(dialect_.quote, first), text_.size());
    const std::size_t close =
        closing_quote(text_, dialect_.escape == 0 ? first_quote : first, dialect_);
    std::string_view cell = text_.substr(first, close - first);
    const bool has_backslash = cell.ends_with('\\');
    if (close != first_quote || dialect_.escape != 0) cell = unescaped(cell, dialect_.quote);
    at_ = std::min(close + 1, text_.size());
    if (at_ < text_.size() && text_[at_] != dialect_.separator && !trimmed(read_plain()).empty() &&
        row.fault.empty()) {
      row.fault = "text after a closing quote";
      row.detail = has_backslash
                       ? R"(text follows a closing quote; --escape '\' reads \" as a quote)"
                       : "text follows a closing quote; --quote none reads quotes as text";
    }
    return cell;
  }

  // `quote` is 0 for a cell that has none around it.
  std::string_view unescaped(std::string_view cell, char quote) {
    // With room for the whole row, its earlier cells never move.
    if (unescaped_.empty()) unescaped_.reserve(text_.size());
    const std::size_t begin = unescaped_.size();
    for (std::size_t at = 0; at < cell.size(); ++at) {
      const char c = cell[at];
      if (c == 0 || (c != quote && c != dialect_.escape) || at + 1 == cell.size()) {
        unescaped_ += c;
        continue;
      }
      const char next = cell[++at];
      // Any other pair stays as it is, and so does the \N that stands for null.
      if (const std::size_t control = std::string_view{"nrt"}.find(next); control < 3) {
        unescaped_ += std::string_view{"\n\r\t"}[control];
      } else if (next == c || next == dialect_.quote || next == dialect_.separator ||
                 is_line_end(next) || next == '"' || next == '\'') {
        unescaped_ += next;
      } else {
        (unescaped_ += c) += next;
      }
    }
    return std::string_view{unescaped_}.substr(begin);
  }

  // Two stray quotes make one cell of all the rows between them.
  void doubt_quotes(const Row& row) const {
    const Cell& first = row.cells.front();
    const bool is_numbered =
        first.column == 0 && !first.text.empty() && std::ranges::all_of(first.text, is_digit);
    for (const Cell& cell : row.cells) {
      if (!has_line_end(cell.text) || !lines_are_rows(cell, row, is_numbered)) continue;
      throw table_.fault(row.offset, "a quote here makes one cell of lines that read as whole rows",
                         "--quote none reads quotes as text",
                         {R"(or --quote '"' takes them as one cell)"});
    }
  }

  [[nodiscard]] bool lines_are_rows(const Cell& cell, const Row& row, bool is_numbered) const {
    // With an escape, a line end in the cell need not be one in the file.
    if (dialect_.escape != 0 && !has_line_end(row.text)) return false;
    for (std::size_t at = 0, end = 0; at <= cell.text.size(); at = end + 1) {
      end = std::min(cell.text.find_first_of("\r\n", at), cell.text.size());
      const std::string_view line = cell.text.substr(at, end - at);
      const bool is_last = end == cell.text.size();
      if (at > 0 && line.empty() && !is_last) continue;
      if (at > 0 && is_numbered && (line.empty() || !is_digit(line[0]))) return false;
      // What closed the cell may have been meant to open another, and then no count holds.
      if (is_last && row.garbled) break;
      std::size_t cells =
          1 + static_cast<std::size_t>(std::ranges::count(line, dialect_.separator));
      if (at == 0) cells += cell.column;
      if (is_last) cells += row.width - 1 - cell.column;
      if (cells != width_) return false;
    }
    return true;
  }

  const TableText& table_;
  CsvDialect dialect_;
  std::size_t width_;
  std::string_view piece_;
  std::uint64_t offset_ = 0;
  std::size_t next_row_ = 0;
  CsvRowEnds ends_;
  // Of the row that is being split:
  std::string_view text_;
  std::size_t at_ = 0;
  bool has_quotes_ = false;
  std::string unescaped_;
};

}  // namespace

CsvRowEnds::CsvRowEnds(std::string_view text, CsvDialect dialect)
    : text_{text},
      dialect_{dialect},
      line_feed_{first('\n')},
      return_{first('\r')},
      quote_{first(dialect.quote)},
      escape_{first(dialect.escape)} {}

CsvRowEnds::Next CsvRowEnds::first(char byte) const {
  return {byte, byte == 0 ? text_.size() : std::min(text_.find(byte), text_.size())};
}

std::size_t CsvRowEnds::from(Next& next, std::size_t at) const {
  if (next.at < at) next.at = std::min(text_.find(next.byte, at), text_.size());
  return next.at;
}

// What comes before `plain_from` is escaped or quoted, and so ends no cell.
bool CsvRowEnds::begins_cell(std::size_t at, std::size_t plain_from) const {
  const std::string_view before = text_.substr(plain_from, at - plain_from);
  const auto begins_line = [&](std::string_view rest) {
    return rest.empty() ? plain_from == 0 : is_line_end(rest.back());
  };
  return before.ends_with(dialect_.separator) || begins_line(before) ||
         (dialect_.spaced && before.ends_with(' ') &&
          before.substr(0, before.size() - 1).ends_with(dialect_.separator)) ||
         (before.ends_with(byte_order_mark) &&
          begins_line(before.substr(0, before.size() - byte_order_mark.size())));
}

std::size_t CsvRowEnds::find(std::size_t begin, std::size_t enough) {
  std::size_t plain_from = begin == 0 ? 0 : begin - 1;
  for (std::size_t at = begin; at < text_.size(); plain_from = at) {
    const std::size_t least = std::min(std::max(at, enough), text_.size());
    const std::size_t end = std::min(from(line_feed_, least), from(return_, least));
    const std::size_t mark = std::min(from(quote_, at), from(escape_, at));
    if (mark >= end) return end;
    if (mark == escape_.at) {
      at = mark + 2;
    } else if (begins_cell(mark, plain_from)) {
      at = closing_quote(text_, mark + 1, dialect_) + 1;
      if (at > text_.size()) open_quote_ = mark;
    } else {
      at = mark + 1;
    }
  }
  return text_.size();
}

std::unique_ptr<RowSplitter> csv_splitter(const TableText& text, CsvDialect dialect,
                                          std::size_t width) {
  return std::make_unique<CsvSplitter>(text, dialect, width);
}

std::vector<std::string> names_in(std::string_view header) {
  const TableText nameless;
  CsvSplitter splitter{nameless, {}, 0};
  Row row{.text = header};
  std::ignore = splitter.split(row);
  std::vector<std::string> names(row.width);
  for (const Cell& cell : row.cells) names[cell.column] = cell.text;
  return names;
}

}  // namespace omnigraph::importing
