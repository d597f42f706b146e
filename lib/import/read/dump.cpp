#include "lib/import/read/dump.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/import/plan/names.hpp"
#include "lib/import/plan/settings.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "store/base/activity.hpp"

namespace omnigraph::importing {
namespace {

std::optional<ImportFormat> format_by_name(const std::string& name) {
  Path file = lowered(name);
  if (file.extension() == ".gz") file = file.stem();
  const Path extension = file.extension();
  if (extension == ".csv" || extension == ".tsv") return ImportFormat::csv;
  if (extension == ".json" || extension == ".geojson") return ImportFormat::json;
  if (extension == ".jsonl" || extension == ".ndjson") return ImportFormat::jsonl;
  return std::nullopt;
}

bool begins_as_json(const StoredText& text) {
  std::string scratch;
  std::string_view start = text.read(0, 4096, scratch);
  start = without_mark(start);
  start = trimmed(start);
  return start.starts_with('{') || start.starts_with('[');
}

}  // namespace

std::string Source::place(std::uint64_t offset) const {
  return fmt::format("line {} of {}", text.line_at(offset), name);
}

Error Source::fault(std::uint64_t offset, std::string_view what, std::string_view hint) const {
  return {ErrorKind::bad_request, fmt::format("{}: {}", place(offset), what),
          fmt::format("nothing was written; {}", hint)};
}

Error Source::past_limit(std::uint64_t offset, std::string_view resource, std::uint64_t limit,
                         std::uint64_t actual, std::string_view what) const {
  return over_limit(resource, limit, actual, fmt::format("{}: {}", place(offset), what));
}

Dump::Dump(const Source& source, const DumpOptions& options)
    : source_{source}, null_words_{values_of(options.settings, Setting::null)} {}

bool Dump::has_huge_rows() const {
  return std::ranges::any_of(
      pieces_, [](const Piece& piece) { return piece.end - piece.begin > 16 * piece_bytes; });
}

std::size_t Dump::column_count() const {
  const std::scoped_lock lock{mutex_};
  return columns_.size();
}

ColumnName Dump::column(std::size_t index) const {
  const std::scoped_lock lock{mutex_};
  return columns_.at(index);
}

void Dump::each_row(const std::function<bool(const Row&)>& visit) {
  Cursor cursor{*this};
  for (const Piece& piece : pieces_) {
    cursor.go_to(piece);
    while (const Row* row = cursor.next()) {
      if (!visit(*row)) return;
    }
  }
}

void Dump::each_line(std::string_view text, std::uint64_t offset,
                     const std::function<void(const Row&)>& visit) {
  const std::unique_ptr<RowParser> lines = parser();
  Row row;
  for (std::size_t at = 0, end = 0; at < text.size(); at = end + 1) {
    end = std::min(text.find_first_of("\r\n", at), text.size());
    lines->start(text.substr(at, end - at), offset + at);
    if (lines->next(row)) visit(row);
  }
}

const Row* Dump::Cursor::next() {
  if (!parser_->next(row_)) return nullptr;
  for (const std::string& word : dump_.null_words_) {
    std::erase_if(row_.cells, [&](const Cell& cell) {
      return cell.text == word || (cell.form == Cell::Form::text && trimmed(cell.text) == word);
    });
  }
  for (const std::uint32_t key : dump_.keys_) {
    const auto cell = std::ranges::find(row_.cells, key, &Cell::column);
    if (!row_.fault.empty() || (cell != row_.cells.end() && !trimmed(cell->text).empty())) continue;
    row_.fault = "empty key";
    row_.detail = fmt::format("the key '{}' is empty", dump_.column(key).name);
  }
  return &row_;
}

void Dump::Cursor::go_to(const Piece& piece) {
  activity::throw_if_interrupted();
  parser_->start(dump_.source_.text.read(piece.begin, piece.end - piece.begin, bytes_),
                 piece.begin);
}

std::unique_ptr<Dump> open_dump(const Source& source, const DumpOptions& options) {
  DumpOptions told = options;
  if (!told.format) told.format = format_by_name(source.name);
  const bool json = told.format ? told.format != ImportFormat::csv : begins_as_json(source.text);
  return json ? open_json(source, told) : open_csv(source, told);
}

ColumnName name_column(std::string_view raw, std::size_t position,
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
  const std::string wanted = column.name;
  for (std::size_t number = 2; is_taken(column.name); ++number) {
    column.name = suffixed_name(wanted, fmt::format("_{}", number));
    why = fmt::format("the name '{}' is repeated", wanted);
  }
  if (!why.empty()) column.remark = fmt::format("{}; the column is called '{}'", why, column.name);
  return column;
}

}  // namespace omnigraph::importing
