#include "lib/import/read/row_source.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/read/column_names.hpp"
#include "lib/import/read/json/json_scanner.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json_text.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/schema.hpp"

namespace omnigraph::importing {
namespace {

// Each line of such a text begins with the file's path, as a JSON string.
std::string file_of_line(const TableText& text, std::uint64_t offset) {
  std::string scratch;
  std::uint64_t begin = offset;
  for (std::size_t end = std::string_view::npos; begin > 0 && end == std::string_view::npos;) {
    const std::uint64_t count = std::min<std::uint64_t>(begin, 4096);
    end = text.bytes.read(begin -= count, count, scratch).rfind('\n');
    begin += end + 1;
  }
  JsonScanner json{text};
  json.go_to(begin);
  return unquote(json.raw_value());
}

std::uint64_t first_line_not_utf8(const StoredText& text) {
  std::string scratch;
  for (std::uint64_t offset = 0; offset < text.size();) {
    const std::string_view piece =
        first_bytes(text.read(offset, piece_bytes + 4, scratch), piece_bytes);
    if (piece.empty()) return offset;
    for (std::size_t at = is_utf8(piece) ? piece.size() : 0, end = 0; at < piece.size();
         at = end + 1) {
      end = std::min(piece.find_first_of("\r\n", at), piece.size());
      if (!is_utf8(piece.substr(at, end - at))) return offset + at;
    }
    offset += piece.size();
  }
  return 0;
}

}  // namespace

std::string TableText::place(std::uint64_t offset) const {
  if (lines == Lines::are_files) return name + "/" + file_of_line(*this, offset);
  return fmt::format("{} {} of {}", lines == Lines::are_rows ? "row" : "line",
                     bytes.line_at(offset), name);
}

Error TableText::fault(std::uint64_t offset, std::string_view what, std::string_view hint,
                       std::vector<std::string> other_hints) const {
  return unreadable(fmt::format("{}: {}", place(offset), what), hint, std::move(other_hints));
}

Error TableText::row_too_long(std::uint64_t offset, std::uint64_t row_bytes) const {
  return past_limit(offset, "row_bytes", max_row_bytes, row_bytes, "the row is too long");
}

Error TableText::past_limit(std::uint64_t offset, std::string_view resource, std::uint64_t limit,
                            std::uint64_t actual, std::string_view what) const {
  return over_limit(resource, limit, actual, fmt::format("{}: {}", place(offset), what));
}

void TableText::require_utf8(std::string_view part) const {
  if (is_utf8(part)) return;
  throw unreadable(fmt::format("{} is not UTF-8 text", place(first_line_not_utf8(bytes))),
                   lines == Lines::of_text ? "name its encoding, such as --encoding windows-1252"
                                           : "correct it, or leave its table out with --table");
}

RowSource::RowSource(TableText text, std::vector<std::string> null_words)
    : text_{std::move(text)}, null_words_{std::move(null_words)} {}

bool RowSource::has_huge_rows() const {
  return std::ranges::any_of(
      pieces_, [](const Piece& piece) { return piece.end - piece.begin > 16 * piece_bytes; });
}

std::size_t RowSource::column_count() const {
  const std::scoped_lock lock{mutex_};
  return columns_.size();
}

ColumnName RowSource::column(std::size_t index) const {
  const std::scoped_lock lock{mutex_};
  return columns_.at(index);
}

RowSource::Cursor::Cursor(const RowSource& source, std::span<const Piece> pieces)
    : source_{source}, pieces_{pieces}, splitter_{source.splitter()} {
  splitter_->start("", 0);
}

void RowSource::Cursor::go_to(const Piece& piece) {
  activity::throw_if_interrupted();
  const std::string_view bytes =
      source_.text_.bytes.read(piece.begin, piece.end - piece.begin, scratch_);
  source_.text_.require_utf8(bytes);
  splitter_->start(bytes, piece.begin);
}

const Row* RowSource::Cursor::next() {
  for (; !splitter_->next(row_); pieces_ = pieces_.subspan(1)) {
    if (pieces_.empty()) return nullptr;
    go_to(pieces_.front());
  }
  source_.check_row(row_);
  for (const std::string& word : source_.null_words_) {
    std::erase_if(row_.cells, [&](const Cell& cell) {
      return cell.text == word || (cell.form == Cell::Form::text && trimmed(cell.text) == word);
    });
  }
  return &row_;
}

std::string_view RowSource::Cursor::skim() {
  return splitter_->skim(row_) ? row_.text : std::string_view{};
}

ColumnName name_column(std::string_view raw, std::size_t position, std::size_t& number,
                       const std::function<bool(const std::string&)>& is_taken) {
  ColumnName column{.name = tidy_name(raw), .position = position};
  std::string why;
  if (column.name.empty()) {
    column.unnamed = true;
    column.name = fmt::format("column_{}", position);
    why = fmt::format("column {} has no name", position);
  } else if (raw.find(column.name) == std::string_view::npos ||
             trimmed(raw).size() > max_name_bytes) {
    why = fmt::format("the name '{}' has a control character or is too long", excerpt(raw));
  }
  for (const std::string wanted = column.name; is_taken(column.name); ++number) {
    column.name = suffixed_name(wanted, fmt::format("_{}", number));
    why = fmt::format("the name '{}' is repeated", wanted);
  }
  if (!why.empty()) column.remark = fmt::format("{}; the column is called '{}'", why, column.name);
  return column;
}

}  // namespace omnigraph::importing
