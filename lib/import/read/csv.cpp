#include "lib/import/read/csv.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <tuple>

#include "lib/import/read/cell_grid.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

class CsvLines : public Grid {
 public:
  CsvLines(const TableText& own, CsvDialect written, std::uint64_t first, bool trusts_quotes)
      : Grid{own}, dialect{written}, trusts_quotes_{trusts_quotes} {
    begin = first;
    facts.separator = dialect.separator;
    facts.reading = fmt::format("csv {:d} {:d} {:d} {}", dialect.separator, dialect.quote,
                                dialect.escape, dialect.spaced);
    std::string scratch;
    const std::string_view last = text.bytes.read(text.bytes.size() - 1, 1, scratch);
    facts.ends_in_mid_line = last != "\n" && last != "\r";
  }

  [[nodiscard]] std::unique_ptr<RowSplitter> splitter(std::size_t width) const override {
    return csv_splitter(text, dialect, trusts_quotes_ ? 0 : width);
  }

  [[nodiscard]] std::vector<Piece> pieces_from(std::uint64_t offset) const override {
    constexpr std::size_t usual_bytes = piece_bytes + 4096;
    constexpr std::size_t most_bytes = piece_bytes + max_row_bytes + 1;
    std::vector<Piece> pieces;
    std::string scratch;
    for (std::size_t bytes = usual_bytes; offset < text.bytes.size();) {
      activity::throw_if_interrupted();
      const std::string_view ahead = text.bytes.read(offset, bytes, scratch);
      CsvRowEnds ends{ahead, dialect};
      const std::size_t end = ends.find(0, piece_bytes);
      if (end == ahead.size() && offset + end < text.bytes.size()) {
        if (bytes == most_bytes) throw too_long(ahead, offset);
        bytes = std::min(bytes * 4, most_bytes);
        continue;
      }
      if (ends.open_quote() != std::string_view::npos) {
        throw text.fault(offset + ends.open_quote(), "this quote is never closed",
                         "the file may be cut off; if not, --quote none reads quotes as text");
      }
      pieces.push_back({offset, offset + end});
      offset += end;
      bytes = usual_bytes;
    }
    return pieces;
  }

  // A program that quotes only where it must has a reason for `""`.
  [[nodiscard]] bool has_empty_strings(std::string_view header) const override {
    bool inside = false;
    for (const char c : without_mark(header)) {
      if (c == dialect.quote) inside = !inside;
      if (!inside && c != dialect.quote && c != dialect.separator && c != ' ') return true;
    }
    return false;
  }

  CsvDialect dialect;

 private:
  [[nodiscard]] Error too_long(std::string_view ahead, std::uint64_t offset) const {
    const std::unique_ptr<RowSplitter> rows = splitter(0);
    Row row;
    for (rows->start(ahead, offset); rows->skim(row) && row.text.size() <= max_row_bytes;) {
    }
    return text.past_limit(row.offset, "row_bytes", max_row_bytes, row.text.size(),
                           "the row is too long, or a quote in it is never closed");
  }

  bool trusts_quotes_;
};

// The byte that an argument of --delimiter, --quote or --escape means; 0 for `none`.
char character_named(std::string_view flag, std::string_view argument) {
  const bool is_separator = flag == "--delimiter";
  if (is_separator && (argument == "tab" || argument == "\\t")) return '\t';
  if (!is_separator && argument == "none") return 0;
  if (argument.size() == 1 && argument[0] != '\r' && argument[0] != '\n' &&
      (argument[0] & 0x80) == 0) {
    return argument[0];
  }
  throw Error{
      ErrorKind::usage, fmt::format("{} cannot be '{}'", flag, argument),
      fmt::format("give one ASCII character, or the word {}", is_separator ? "tab" : "none")};
}

/// A file as one dialect would have it.
struct CsvReading {
  std::shared_ptr<Grid> grid;
  Heading heading;

  [[nodiscard]] auto rank() const {
    const bool splits = heading.width > 1;
    // By a separator that only the values hold, the true header would pass for a title.
    const bool is_a_table = splits && heading.begins_well && heading.evenness > 0.5;
    // A tab is rarely text, so it wins over a comma that every row happens to hold.
    return std::tuple{heading.known,
                      splits,
                      is_a_table ? SIZE_MAX - heading.titles : 0,
                      splits ? heading.evenness : 0,
                      heading.titles == 0,
                      splits && grid->facts.separator == '\t',
                      heading.width};
  }
};

struct Spacing {
  bool with = false;     ///< A separator has a space after it.
  bool without = false;  ///< One has an unquoted cell right behind it.
};

Spacing spacing_in(std::string_view line, CsvDialect dialect) {
  Spacing spacing;
  bool inside = false;
  for (std::size_t at = 0; at + 1 < line.size(); ++at) {
    if (line[at] == dialect.quote) inside = !inside;
    const char next = line[at + 1];
    if (inside || line[at] != dialect.separator || next == dialect.quote || next == line[at])
      continue;
    (next == ' ' ? spacing.with : spacing.without) = true;
  }
  return spacing;
}

// What Excel's first line "sep=;" names, or 0 for any other line.
char separator_named_in(std::string_view line) {
  line = without_mark(line);
  if (line.size() == 7 && line.starts_with('"') && line.ends_with('"')) line = line.substr(1, 5);
  return line.size() == 5 && lowered(line.substr(0, 4)) == "sep=" && line[4] != '"' ? line[4]
                                                                                    : '\0';
}

// The space belongs to the separator if the header and most rows have it. One row that lacks it
// must not put it into the values of all the others.
CsvReading spaced_or_not(const TableText& text, CsvDialect dialect,
                         const std::function<CsvReading(CsvDialect)>& read_as) {
  CsvReading plain = read_as(dialect);
  const std::optional<Piece> header = plain.heading.line;
  std::string scratch;
  const auto spacing_of = [&](Piece line) {
    return spacing_in(text.bytes.read(line.begin, line.end - line.begin, scratch), dialect);
  };
  if (plain.heading.width <= 1 || dialect.separator == ' ' ||
      (header && spacing_of(*header).without)) {
    return plain;
  }
  dialect.spaced = true;
  CsvReading spaced = read_as(dialect);
  const bool header_has_it = header && spacing_of(*header).with;
  int lead = header_has_it ? 1 : 0;
  std::optional<std::uint64_t> first_with;
  std::optional<std::uint64_t> first_without;
  for (const GridLine& line : first_lines(*spaced.grid, spaced.heading.rows_begin)) {
    const Spacing spacing = spacing_of(line.at);
    lead += spacing.without ? -1 : static_cast<int>(spacing.with);
    if (spacing.with && !first_with) first_with = line.at.begin;
    if (spacing.without && !first_without) first_without = line.at.begin;
  }
  if (lead > 0 && first_without) {
    spaced.grid->facts.remarks.push_back(
        {"spaces", text.place(*first_without) +
                       " has no space after a separator; the space that most rows have there is "
                       "not taken for text"});
  } else if (header_has_it && first_with) {
    plain.grid->facts.remarks.push_back(
        {"spaces", text.place(*first_with) +
                       " has a space after a separator, as the header has; many rows do not, so "
                       "it is kept as text"});
  }
  return lead > 0 ? spaced : plain;
}

CsvReading likeliest_reading(const TableText& text, const Layout& layout) {
  std::string scratch;
  const std::string_view sample = text.bytes.read(0, piece_bytes, scratch);
  const std::string_view first_line = sample.substr(0, sample.find_first_of("\r\n"));
  const char named = separator_named_in(first_line);
  const auto read_as = [&](CsvDialect written) -> CsvReading {
    auto grid = std::make_shared<CsvLines>(text, written, named != 0 ? first_line.size() : 0,
                                           !layout.quote.empty());
    return {grid, find_heading(*grid, layout)};
  };
  CsvDialect dialect = dialect_of(layout);
  std::string separators = ",;\t|";
  if (named != 0) separators = named;
  if (!layout.delimiter.empty()) separators = dialect.separator;
  std::vector<CsvReading> readings;
  for (const char separator : separators) {
    dialect.separator = separator;
    const bool may_occur =
        sample.find(separator) != std::string_view::npos || sample.size() == piece_bytes;
    if (readings.empty() || (may_occur && separator != dialect.quote))
      readings.push_back(spaced_or_not(text, dialect, read_as));
  }
  // A type's export has commas, whatever its dumps have.
  if (const std::size_t stored = layout.stored_columns.size();
      separators[0] != ',' && stored > 1 && readings[0].heading.known < stored) {
    if (CsvReading exported = read_as({}); exported.heading.known == stored) return exported;
  }
  std::ranges::stable_sort(readings, std::greater{}, &CsvReading::rank);
  if (readings.size() > 1 && readings[0].heading.width > 1 &&
      readings[0].rank() == readings[1].rank()) {
    const char one = readings[0].grid->facts.separator;
    const char other = readings[1].grid->facts.separator;
    throw unreadable(fmt::format("{} can be read with '{}' or with '{}' as its separator",
                                 text.name, one, other),
                     fmt::format("give --delimiter '{}' or --delimiter '{}'", one, other));
  }
  return readings[0];
}

}  // namespace

CsvDialect dialect_of(const Layout& layout) {
  CsvDialect dialect;
  if (!layout.delimiter.empty())
    dialect.separator = character_named("--delimiter", layout.delimiter);
  if (!layout.quote.empty()) dialect.quote = character_named("--quote", layout.quote);
  if (!layout.escape.empty()) dialect.escape = character_named("--escape", layout.escape);
  // A quote that is written twice is always one quote.
  if (dialect.escape == dialect.quote) dialect.escape = 0;
  if (dialect.separator == dialect.quote || dialect.separator == dialect.escape) {
    throw Error{ErrorKind::usage,
                fmt::format("'{}' cannot be both the separator and the {}", dialect.separator,
                            dialect.separator == dialect.quote ? "quote" : "escape"),
                "give --delimiter, --quote and --escape a character each"};
  }
  return dialect;
}

std::unique_ptr<RowSource> csv_rows(const TableText& text, const Layout& layout) {
  CsvReading reading = likeliest_reading(text, layout);
  return rows_below(std::move(reading.heading), std::move(reading.grid), layout);
}

}  // namespace omnigraph::importing
