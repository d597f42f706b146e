#include "lib/import/read/doubts.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <set>

#include "lib/import/read/column_names.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

Shapes shapes_in(std::string_view text) {
  std::string scratch;
  return meaning_of({.text = text}, {}, scratch).shapes;
}

// A number, a date, a time or a null word: what no one calls a column.
bool is_figure(std::string_view cell) {
  cell = trimmed(cell);
  if (cell.empty()) return false;
  constexpr Shapes figures =
      shape::number | shape::date | shape::instant | shape::unsettled | shape::null_word;
  const bool has_clock = is_digit(cell[0]) && cell.find(':') != std::string_view::npos &&
                         cell.find_first_not_of("0123456789:-+/. TZ") == std::string_view::npos;
  return has_clock || std::ranges::all_of(cell, is_digit) || (shapes_in(cell) & figures) != 0;
}

// How many cells are in runs of years: two that follow each other, or three in order.
std::size_t years_in(const std::vector<std::string>& cells) {
  const auto year = [&](std::size_t at) {
    const std::uint64_t value = at < cells.size() ? parse_count(trimmed(cells[at])).value_or(0) : 0;
    return value >= 1700 && value <= 2200 ? static_cast<int>(value) : 0;
  };
  std::set<std::size_t> years;
  for (std::size_t at = 0; at + 1 < cells.size(); ++at) {
    if (year(at) == 0 || year(at + 1) == 0) continue;
    const int step = year(at + 1) - year(at);
    if (std::abs(step) == 1) years.insert({at, at + 1});
    if (year(at + 2) != 0 && step * (year(at + 2) - year(at + 1)) > 0)
      years.insert({at, at + 1, at + 2});
  }
  return years.size();
}

std::size_t figures_in(const std::vector<std::string>& cells) {
  const auto count =
      std::ranges::count_if(cells, [&](const std::string& cell) { return is_figure(cell); });
  return static_cast<std::size_t>(count) - years_in(cells);
}

// A fraction or a date above its like is no name, if no column of figures has one.
bool is_like(const GridLine& header, const GridLine& row) {
  bool shares_a_kind = false;
  for (std::size_t at = 0; at < std::min(header.cells.size(), row.cells.size()); ++at) {
    if (header.cells[at].empty() || !is_figure(row.cells[at])) continue;
    const Shapes below = shapes_in(row.cells[at]);
    if ((below & shape::null_word) == 0 && !is_figure(header.cells[at])) return false;
    shares_a_kind = shares_a_kind || (shapes_in(header.cells[at]) & below &
                                      (shape::decimal | shape::date | shape::instant)) != 0;
  }
  return shares_a_kind;
}

// `hints` has the likeliest reading first.
Error in_doubt(const TableText& text, std::uint64_t offset, std::string_view what,
               const std::vector<std::string>& hints) {
  Error error = text.fault(offset, what, hints[0]);
  for (std::size_t at = 1; at < hints.size(); ++at) error.other_hints.push_back("or " + hints[at]);
  return error;
}

std::string hint_to_skip_to(const TableText& text, const GridLine& header) {
  const std::uint64_t line = text.bytes.line_at(header.at.begin);
  return fmt::format("--skip {} takes line {} as the header", line - 1, line);
}

// A title may have several cells, but fewer than the table has.
void doubt_narrow_header(const Grid& grid, const std::vector<GridLine>& lines) {
  if (lines.size() < 4) return;
  std::vector<std::size_t> counts = vector_of(lines, &GridLine::filled);
  std::ranges::sort(counts);
  const std::size_t usual = counts[counts.size() / 2];
  const GridLine& header = lines[0];
  if (usual <= header.width && (usual < 3 || usual < 2 * header.filled)) return;
  const auto full = std::ranges::find_if(lines, [&](const GridLine& line) {
    return line.filled >= usual && 2 * figures_in(line.cells) < line.filled;
  });
  const std::uint64_t own = grid.text.bytes.line_at(header.at.begin);
  std::vector<std::string> hints{fmt::format(
      "--skip {} --header none numbers the columns, and --header a,b,c names them", own)};
  if (full != lines.end()) hints.insert(hints.begin(), hint_to_skip_to(grid.text, *full));
  if (usual <= header.width) hints.push_back(fmt::format("--skip {} takes it as it is", own - 1));
  throw in_doubt(
      grid.text, header.at.begin,
      fmt::format("this would be the header, but it has {} where most rows have {} values",
                  counted(header.filled, "name"), usual),
      hints);
}

bool has_words(std::string_view text) {
  const auto is_letter = [](char c) {
    return (c & 0x80) != 0 || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z');
  };
  const auto both = [&](char one, char other) { return is_letter(one) && is_letter(other); };
  return std::ranges::adjacent_find(text, both) != text.end() &&
         (shapes_in(text) & shape::text) != 0;
}

std::optional<double> number_in(std::string_view cell) {
  std::string scratch;
  const Meaning meaning = meaning_of({.text = cell}, {.decimal_mark = '.'}, scratch);
  double value = 0;
  if ((meaning.shapes & shape::number) == 0) return std::nullopt;
  std::from_chars(meaning.text.begin(), meaning.text.end(), value);
  return value;
}

Error footer(const RowSource& rows, std::uint64_t offset, std::string_view why, std::size_t count) {
  return rows.text().fault(
      offset, why,
      fmt::format("--skip-last {} leaves out a footer from here on; --skip-last 0 takes it as data",
                  count));
}

constexpr std::string_view has_sums = "this row has the sums of its columns";

class OuterRows {
 public:
  OuterRows(const RowSource& rows, const Layout& layout)
      : rows_{rows}, declared_{folded_names(layout.declared_columns)} {}

  void doubt(const Heading& heading, const std::vector<std::uint64_t>& last, const Layout& layout) {
    first_ = all_rows().next()->offset;
    const std::size_t notes = notes_among(last);
    last_ = last[notes];
    if (heading.line && !layout.skip && layout.header.empty() && layout.skip_last != 0U) {
      if (const std::string words = words_among_numbers(first_); !words.empty()) {
        const std::uint64_t line = rows_.text().bytes.line_at(first_);
        throw in_doubt(
            rows_.text(), first_, words,
            {fmt::format("--skip {} takes this line as the header", line - 1),
             fmt::format("--skip {} --header none leaves it out, and so does a list of names",
                         line),
             "--skip-last 0 takes it as a row"});
      }
    }
    if (layout.skip_last) return;
    if (const std::string words = words_among_numbers(last_); !words.empty())
      throw footer(rows_, last_, words, notes + 1);
    if (is_total(last_)) throw footer(rows_, last_, has_sums, notes + 1);
    if (notes == 0) return;
    if (const std::string words = words_among_numbers(last[notes - 1]); !words.empty())
      throw footer(rows_, last[notes - 1], words, notes);
  }

  // Notes of one cell each may follow the last row, and be left out with it.
  [[nodiscard]] std::size_t notes_among(const std::vector<std::uint64_t>& last) const {
    std::size_t notes = 0;
    while (notes + 1 < last.size() && rows_.column_count() > 1 && is_note(last[notes])) ++notes;
    return notes;
  }

  [[nodiscard]] bool is_total(std::uint64_t offset) const {
    const Cells cells = cells_at(offset);
    if (cells.empty() || is_declared(cells.begin()->first)) return false;
    const std::string label = lowered(cells.begin()->second);
    if (!label.starts_with("total") && !label.starts_with("grand total")) return false;
    std::vector<double> sums(rows_.column_count());
    for (auto all = all_rows(); const Row* row = all.next();) {
      if (row->offset >= offset) break;
      if (!row->is_sound()) continue;
      for (const Cell& cell : row->cells) sums[cell.column] += number_in(cell.text).value_or(0);
    }
    // Such a row may also have averages, and sums that are rounded.
    std::size_t numbers = 0;
    std::size_t equal = 0;
    for (const auto& [column, text] : cells) {
      const double value = number_in(text).value_or(0);
      if (value == 0) continue;
      ++numbers;
      if (std::abs(value - sums[column]) <= 1e-3 * std::abs(value)) ++equal;
    }
    return equal > 0 && 2 * equal >= numbers;
  }

 private:
  using Cells = std::map<std::uint32_t, std::string>;

  [[nodiscard]] RowSource::Cursor all_rows() const {
    return RowSource::Cursor{rows_, rows_.pieces()};
  }

  // A bad row has none: it never becomes data, and is reported as what it is.
  [[nodiscard]] Cells cells_at(std::uint64_t offset, bool even_if_bad = false) const {
    RowSource::Cursor cursor{rows_};
    cursor.go_to({offset, std::ranges::upper_bound(rows_.pieces(), offset, {}, &Piece::end)->end});
    Cells cells;
    const Row* row = cursor.next();
    if (row == nullptr || !(row->is_sound() || even_if_bad)) return cells;
    for (const Cell& cell : row->cells) {
      if (!trimmed(cell.text).empty()) cells.emplace(cell.column, trimmed(cell.text));
    }
    return cells;
  }

  [[nodiscard]] bool is_note(std::uint64_t offset) const {
    const Cells cells = cells_at(offset, true);
    return cells.size() == 1 && has_words(cells.begin()->second);
  }

  [[nodiscard]] bool is_declared(std::uint32_t column) const {
    return !declared_.empty() && declared_.contains(folded_name(rows_.column(column).name));
  }

  // Says how the row at `offset` turns the first column, or two others, from numbers into text.
  // It is empty if it does not.
  [[nodiscard]] std::string words_among_numbers(std::uint64_t offset) const {
    Cells words = cells_at(offset);
    // A line of units has no first cell and no figure, and signs such as $ for words.
    const bool may_be_units =
        offset == first_ && !words.contains(0) &&
        std::ranges::none_of(words, [](const auto& cell) { return is_figure(cell.second); });
    std::erase_if(words, [&](const auto& cell) {
      return !(may_be_units || has_words(cell.second)) || is_declared(cell.first);
    });
    const auto are_enough = [&] {
      return words.contains(0) || words.size() > (may_be_units ? 0U : 1U);
    };
    std::map<std::uint32_t, std::uint64_t> numbers;
    if (!are_enough()) return "";
    for (auto all = all_rows(); const Row* row = all.next();) {
      if (row->offset == offset || !row->is_sound()) continue;
      for (const Cell& cell : row->cells) {
        if (!words.contains(cell.column)) continue;
        const Shapes shapes = shapes_in(cell.text);
        if ((shapes & shape::number) != 0) {
          ++numbers[cell.column];
        } else if ((shapes & shape::nullish) == 0 && row->offset != first_ && row->offset < last_) {
          words.erase(cell.column);
        }
      }
      if (!are_enough()) return "";
    }
    std::erase_if(words, [&](const auto& cell) { return numbers[cell.first] < 2; });
    if (!are_enough()) return "";
    const auto& [column, text] = *words.begin();
    return fmt::format("this row has '{}' in the column '{}', where the others have numbers",
                       excerpt(text, 40), rows_.column(column).name);
  }

  const RowSource& rows_;
  std::set<std::string> declared_;  ///< Folded.
  std::uint64_t first_ = 0;
  std::uint64_t last_ = 0;  ///< The last row that is no note.
};

}  // namespace

bool header_is_data(const Heading& heading, const Grid& grid, const Layout& layout) {
  if (!heading.line || !layout.header.empty()) return false;
  const std::uint64_t offset = heading.line->begin;
  const std::vector<GridLine> lines = first_lines(grid, offset);
  if (lines.empty()) return false;
  const std::size_t figures = figures_in(lines[0].cells);
  const bool is_data = figures > 0 && figures == lines[0].filled;
  if (is_data && heading.titles == 0 && heading.evenness > 0.5) return true;
  if (!layout.skip) doubt_narrow_header(grid, lines);
  // A title has its date, and then the row below shows what it is.
  const bool has_names_below = !layout.skip && lines.size() > 2 && lines[1].filled > 1 &&
                               figures_in(lines[1].cells) == 0 && figures_in(lines[2].cells) > 0;
  const bool is_like_a_row = lines.size() > 1 && is_like(lines[0], lines[1]);
  if ((figures == 0 || 2 * figures < lines[0].filled) && !is_like_a_row) return false;
  const std::uint64_t line = grid.text.bytes.line_at(offset);
  const std::string skip = heading.titles > 0 ? fmt::format("--skip {} ", line - 1) : "";
  std::vector<std::string> hints{
      fmt::format("{}--header first takes it as the header", skip),
      fmt::format("{}--header none takes it as a row, and so does --header a,b,c with names",
                  skip)};
  if (is_like_a_row) std::swap(hints[0], hints[1]);
  if (has_names_below) hints.insert(hints.begin(), hint_to_skip_to(grid.text, lines[1]));
  throw in_doubt(grid.text, offset,
                 "this would be the header, but it has numbers or dates as a row does", hints);
}

void doubt_outer_rows(const RowSource& rows, const Heading& heading,
                      const std::vector<std::uint64_t>& last, const Layout& layout) {
  if (last.size() > 2) OuterRows{rows, layout}.doubt(heading, last, layout);
}

std::optional<TableFacts::Totals> totals_among(const RowSource& rows,
                                               const std::vector<std::uint64_t>& last,
                                               const Layout& layout) {
  const OuterRows outer{rows, layout};
  const std::size_t notes = outer.notes_among(last);
  if (last.size() < notes + 3 || !outer.is_total(last[notes])) return std::nullopt;
  return TableFacts::Totals{
      {last[notes], rows.size()},
      footer(rows, last[notes], has_sums, layout.skip_last.value_or(0) + notes + 1)};
}

}  // namespace omnigraph::importing
