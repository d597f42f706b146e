#include "lib/import/read/csv_scanner.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstring>

#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t nowhere = std::string_view::npos;

bool is_line_end(char c) {
  return c == '\n' || c == '\r';
}

// The quote that closes the cell whose text begins at `from`.
std::size_t closing_quote(std::string_view text, std::size_t from) {
  std::size_t quote = text.find('"', from);
  while (quote != nowhere && quote + 1 < text.size() && text[quote + 1] == '"')
    quote = text.find('"', quote + 2);
  return quote;
}

bool begins_cell(std::string_view text, std::size_t at, CsvDialect dialect) {
  if (at == 0 || is_line_end(text[at - 1]) || text[at - 1] == dialect.separator) return true;
  if (dialect.spaced && at > 1 && text[at - 1] == ' ' && text[at - 2] == dialect.separator)
    return true;
  // Files that were joined keep their marks, each before a header.
  const std::size_t mark = at - byte_order_mark.size();
  return at >= byte_order_mark.size() && text.substr(mark).starts_with(byte_order_mark) &&
         (mark == 0 || is_line_end(text[mark - 1]));
}

}  // namespace

void CsvScanner::start(std::string_view text) {
  text_ = text;
  at_ = 0;
}

bool CsvScanner::next() {
  while (at_ < text_.size()) {
    if (is_line_end(text_[at_])) {
      ++at_;
      continue;
    }
    read_row();
    const auto filled = [](std::string_view cell) {
      return !cell.empty() && (cell[0] > ' ' || !trimmed(cell).empty());
    };
    if (text_after_quote_ || cells_.size() > most_cells_ || std::ranges::any_of(cells_, filled))
      return true;
  }
  return false;
}

void CsvScanner::read_row() {
  begin_ = at_;
  cells_.clear();
  unescaped_.clear();
  text_after_quote_ = unspaced_ = spaced_ = false;
  if (text_.substr(at_).starts_with(byte_order_mark)) at_ += byte_order_mark.size();
  while (true) {
    const std::string_view cell =
        at_ < text_.size() && text_[at_] == '"' ? read_quoted() : read_plain();
    if (cells_.size() <= most_cells_) cells_.push_back(cell);
    if (at_ == text_.size() || text_[at_] != dialect_.separator) break;
    if (++at_ == text_.size() || !dialect_.spaced) continue;
    if (text_[at_] == ' ') {
      ++at_;
      spaced_ = true;
    } else if (!is_line_end(text_[at_]) && text_[at_] != '"' && text_[at_] != dialect_.separator) {
      unspaced_ = true;
    }
  }
  end_ = at_;
}

std::string_view CsvScanner::read_plain() {
  constexpr std::uint64_t ones = 0x0101010101010101;
  const std::uint64_t separators = ones * static_cast<unsigned char>(dialect_.separator);
  const std::size_t first = at_;
  std::size_t at = first;
  for (; at < text_.size(); ++at) {
    // Eight bytes at a time, to the first separator or byte up to CR.
    for (std::uint64_t word = 0; at + 8 < text_.size(); at += 8) {
      std::memcpy(&word, text_.data() + at, 8);
      word = le64toh(word);
      const std::uint64_t other = word ^ separators;
      const std::uint64_t hits =
          (((word - ones * ('\r' + 1)) & ~word) | ((other - ones) & ~other)) & (ones * 0x80);
      if (hits == 0) continue;
      at += static_cast<std::size_t>(std::countr_zero(hits)) / 8;
      break;
    }
    if (text_[at] == dialect_.separator || is_line_end(text_[at])) break;
  }
  at_ = at;
  return {text_.data() + first, at - first};
}

std::string_view CsvScanner::read_quoted() {
  const std::size_t first = at_ + 1;
  const std::size_t first_quote = std::min(text_.find('"', first), text_.size());
  const std::size_t close = std::min(closing_quote(text_, first_quote), text_.size());
  std::string_view cell = text_.substr(first, close - first);
  if (close != first_quote) {
    // With room for all the text, earlier cells of the row never move.
    if (unescaped_.empty()) unescaped_.reserve(text_.size());
    const std::size_t begin = unescaped_.size();
    for (std::size_t quote = 0; (quote = cell.find('"')) != nowhere; cell.remove_prefix(quote + 2))
      unescaped_ += cell.substr(0, quote + 1);
    cell = std::string_view{unescaped_ += cell}.substr(begin);
  }
  at_ = std::min(close + 1, text_.size());
  if (at_ < text_.size() && text_[at_] != dialect_.separator && !trimmed(read_plain()).empty())
    text_after_quote_ = true;
  return cell;
}

CsvExtent csv_extent(std::string_view text, CsvDialect dialect, std::size_t enough) {
  CsvExtent extent;
  std::size_t outside = 0;
  while (true) {
    const std::size_t quote = std::min(text.find('"', outside), text.size());
    if (quote > enough) {
      const auto* end =
          std::find_if(text.begin() + std::max(outside, enough), text.begin() + quote, is_line_end);
      if (end != text.begin() + quote) return {static_cast<std::size_t>(end - text.begin()) + 1};
    }
    for (std::size_t at = std::min(quote, enough); at > outside; --at) {
      if (!is_line_end(text[at - 1])) continue;
      extent.whole_rows = at;
      break;
    }
    if (quote == text.size()) return extent;
    const std::size_t close =
        begins_cell(text, quote, dialect) ? closing_quote(text, quote + 1) : quote;
    if (close == nowhere) return {extent.whole_rows, quote};
    outside = close + 1;
  }
}

}  // namespace omnigraph::importing
