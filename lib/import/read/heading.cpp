#include <fmt/format.h>

#include <algorithm>
#include <set>
#include <span>

#include "lib/import/read/cell_grid.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/import/read/csv.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t sampled_lines = 100;
constexpr std::size_t most_titles = 30;
constexpr std::size_t most_listed_skipped_lines = 1000;

GridLine line_of(const Row& row, const Grid& grid) {
  GridLine line{.at = {row.offset, row.offset + row.text.size()},
                .width = std::max<std::size_t>(row.width, grid.sheet_width),
                .broken = !row.fault.empty()};
  for (const Cell& cell : row.cells) {
    if (trimmed(cell.text).empty()) continue;
    line.cells.resize(cell.column);
    line.cells.emplace_back(cell.text);
    ++line.filled;
  }
  return line;
}

std::vector<GridLine> lines_in(const Grid& grid, std::uint64_t offset, std::size_t bytes,
                               bool is_whole) {
  std::string scratch;
  std::string_view text = grid.text.bytes.read(offset, bytes, scratch);
  if (!is_whole) text = text.substr(0, text.find_last_of("\r\n") + 1);
  const std::unique_ptr<RowSplitter> splitter = grid.splitter(0);
  splitter->start(text, offset);
  std::vector<GridLine> lines;
  for (Row row; lines.size() < sampled_lines && splitter->next(row);) {
    if (is_whole || row.offset + row.text.size() < offset + text.size())
      lines.push_back(line_of(row, grid));
  }
  return lines;
}

// Gives the offset behind the first `count` lines, and lists those. Quotes have no meaning there.
std::uint64_t skip_lines(const StoredText& text, std::uint64_t count, std::vector<Piece>& skipped) {
  std::string scratch;
  std::uint64_t at = 0;
  for (std::uint64_t begin = 0; count > 0 && at < text.size();) {
    const std::string_view ahead = text.read(at, 1024, scratch);
    const std::size_t end = ahead.find_first_of("\r\n");
    at += std::min(end, ahead.size());
    if (end == std::string_view::npos && at < text.size()) continue;
    if (at > begin && at - begin <= max_row_bytes && skipped.size() < most_listed_skipped_lines)
      skipped.push_back({begin, at});
    at = begin = std::min(text.size(), at + (text.read(at, 2, scratch) == "\r\n" ? 2U : 1U));
    --count;
  }
  return at;
}

class HeadingFinder {
 public:
  HeadingFinder(const Grid& grid, const Layout& layout)
      : grid_{grid}, layout_{layout}, stored_{folded_names(layout.stored_columns)} {
    begin_at(std::max(grid.begin, skip_lines(grid.text.bytes, layout.skip.value_or(0), above_)));
  }

  Heading find() {
    if (!layout_.header.empty() && layout_.header != "first") return given();
    if (const auto place = stored_header()) return at(*place);
    if (lines_.empty()) return {.rows_begin = begin_};
    if (layout_.skip || !layout_.header.empty()) return at(0);
    // Two cells of which only the second is filled are a header with an index before one column.
    const auto header = std::ranges::find_if(lines_, [](const GridLine& line) {
      return line.filled > 1 || (line.width == 2 && line.cells.size() == 2);
    });
    const auto titles = static_cast<std::size_t>(header - lines_.begin());
    if (titles == 0 || titles > most_titles || header == lines_.end()) return at(0);
    // Otherwise it is one column, and a few of its values have something beside them.
    const auto wide = std::count_if(header, lines_.end(), [&](const GridLine& line) {
      return line.cells.size() > 1 && fits(line, header->cells.size(), header->width);
    });
    const bool is_a_table = 2 * wide > lines_.end() - header && (wide > 1 || lines_[0].width > 1);
    return at(is_a_table ? titles : 0);
  }

 private:
  void begin_at(std::uint64_t offset) {
    begin_ = offset;
    lines_ = first_lines(grid_, offset);
  }

  static bool fits(const GridLine& line, std::size_t named, std::size_t width) {
    return !line.broken && line.width >= named && line.cells.size() <= width;
  }

  [[nodiscard]] std::size_t known_in(const GridLine& line) const {
    if (stored_.empty()) return 0;
    std::set<std::string> known;
    for (const std::string& cell : line.cells) {
      if (std::string name = folded_name(cell); stored_.contains(name))
        known.insert(std::move(name));
    }
    return known.size();
  }

  [[nodiscard]] GridLine skipped_line(std::size_t place) const {
    const Piece& piece = above_[place];
    std::vector<GridLine> lines = lines_in(grid_, piece.begin, piece.end - piece.begin, true);
    return lines.empty() ? GridLine{} : std::move(lines[0]);
  }

  // The first line that has most of the stored columns, unless --skip hides one that has more.
  std::optional<std::size_t> stored_header() {
    if (stored_.empty()) return std::nullopt;
    std::size_t most = stored_.size() / 2;
    std::optional<std::size_t> place;
    for (std::size_t line = 0; line < lines_.size() && line <= most_titles && !place; ++line) {
      const std::size_t known = known_in(lines_[line]);
      if (known > most) place = line;
      most = std::max(most, known);
    }
    for (std::size_t line = 0; line < above_.size() && most < stored_.size(); ++line) {
      if (known_in(skipped_line(line)) <= most) continue;
      begin_at(above_[line].begin);
      above_.resize(line);
      return lines_.empty() ? std::nullopt : std::optional<std::size_t>{0};
    }
    return place;
  }

  Heading given() {
    // A type's export has a header, whatever its dumps have.
    if (!lines_.empty() && stored_.size() > 1 && known_in(lines_[0]) == stored_.size())
      return at(0);
    Heading heading{.names = names_in(layout_.header), .rows_begin = begin_, .above = above_};
    heading.width = lines_.empty() ? 0 : lines_[0].width;
    if (layout_.header == "none") {
      heading.names.resize(lines_.empty() ? stored_.size()
                                          : std::min(heading.width, max_columns + 1));
      for (std::size_t at = 0; at < heading.names.size(); ++at)
        heading.names[at] = fmt::format("column_{}", at + 1);
    }
    if (stored_.size() > 1 && !above_.empty()) require_same_order(skipped_line(0), heading.names);
    measure(heading, lines_, heading.names.size());
    return heading;
  }

  void require_same_order(const GridLine& line, const std::vector<std::string>& names) const {
    if (known_in(line) < stored_.size()) return;
    for (std::size_t column = 0; column < line.cells.size(); ++column) {
      const std::string name = folded_name(line.cells[column]);
      if (!stored_.contains(name) || (column < names.size() && folded_name(names[column]) == name))
        continue;
      throw grid_.text.fault(line.at.begin,
                             "the columns are here in another order than in --header",
                             "--skip '' --header '' goes by this line");
    }
  }

  [[nodiscard]] Heading at(std::size_t place) const {
    const GridLine& line = lines_[place];
    Heading heading{.names = line.cells,
                    .line = line.at,
                    .rows_begin = line.at.end,
                    .above = above_,
                    .titles = place,
                    .width = line.width,
                    .known = known_in(line)};
    heading.names.resize(std::min(line.width, max_columns + 1));
    for (const GridLine& title : std::span{lines_}.first(place)) heading.above.push_back(title.at);
    if (place > 0 && !lines_[0].cells.empty()) heading.first_title = lines_[0].cells.back();
    measure(heading, std::span{lines_}.subspan(place), line.cells.size());
    return heading;
  }

  static void measure(Heading& heading, std::span<const GridLine> lines, std::size_t named) {
    if (lines.empty()) return;
    const auto fitting = [&](const GridLine& line) {
      return fits(line, named, heading.names.size());
    };
    heading.evenness = static_cast<double>(std::ranges::count_if(lines, fitting)) /
                       static_cast<double>(lines.size());
    const std::size_t first_row = heading.line ? 1 : 0;
    heading.begins_well = first_row == lines.size() || fitting(lines[first_row]);
  }

  const Grid& grid_;
  const Layout& layout_;
  std::set<std::string> stored_;  ///< Folded.
  std::vector<Piece> above_;      ///< The lines before `begin_`.
  std::uint64_t begin_ = 0;
  std::vector<GridLine> lines_;
};

}  // namespace

std::vector<GridLine> first_lines(const Grid& grid, std::uint64_t offset) {
  // A header and a row must be in sight, however long they are.
  for (std::size_t bytes = std::size_t{64} << 10;; bytes *= 8) {
    const bool is_whole = offset + bytes >= grid.text.bytes.size();
    std::vector<GridLine> lines = lines_in(grid, offset, bytes, is_whole);
    if (is_whole || lines.size() > 1 || bytes >= max_row_bytes) return lines;
  }
}

Heading find_heading(const Grid& grid, const Layout& layout) {
  return HeadingFinder{grid, layout}.find();
}

}  // namespace omnigraph::importing
