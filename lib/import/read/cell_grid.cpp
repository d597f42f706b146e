#include "lib/import/read/cell_grid.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <map>
#include <set>
#include <utility>

#include "lib/import/read/column_names.hpp"
#include "lib/import/read/doubts.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::importing {
namespace {

constexpr std::size_t most_footer_rows = 30;

Error too_many_cells(const TableText& text, std::uint64_t offset) {
  return text.past_limit(offset, "columns", max_columns, max_columns + 1,
                         "the row has too many cells; check the separator");
}

class GridRows : public RowSource {
 public:
  GridRows(const Heading& heading, std::shared_ptr<const Grid> grid, const Layout& layout)
      : RowSource{grid->text, layout.nulls}, grid_{std::move(grid)} {
    const Piece line = heading.line.value_or(Piece{heading.rows_begin, heading.rows_begin});
    if (heading.names.size() > max_columns) throw too_many_cells(text_, line.begin);
    std::string scratch;
    const std::string_view header = text_.bytes.read(line.begin, line.end - line.begin, scratch);
    text_.require_utf8(header);
    facts_ = grid_->facts;
    facts_.has_header = true;
    has_empty_strings_ = grid_->has_empty_strings(header);
    name_columns(heading.names);
    if (layout.pad || grid_->sheet_width > 0) fewest_cells_ = 0;
    facts_.reading += fmt::format(" {} {} ", fewest_cells_, has_empty_strings_);
    append_netstring(facts_.reading, joined(layout.nulls, "\n"));
    for (const std::string& name : heading.names) append_netstring(facts_.reading, name);

    // From the header on, so that a quote left open in it is seen too.
    for (const Piece& piece : grid_->pieces_from(line.begin)) {
      if (piece.end > line.end) pieces_.push_back({std::max(piece.begin, line.end), piece.end});
    }
    left_out_ = heading.above;
    if (heading.titles == 0) return;
    facts_.remarks.push_back(
        {"titles", fmt::format("{}: skipped {} above the header ('{}'); --skip {} says so",
                               text_.name, counted(heading.titles, "title line"),
                               excerpt(heading.first_title), text_.bytes.line_at(line.begin) - 1)});
  }

  void keep_no_header() { facts_.header = "none"; }
  void take_every_line(const std::vector<std::size_t>& key) {
    header_may_repeat_ = false;
    for (const std::size_t column : key) facts_.key.push_back(columns_[column].name);
  }

  /// The offsets of up to `count` rows, from the last one backwards.
  [[nodiscard]] std::vector<std::uint64_t> last_rows(std::uint64_t count) const {
    std::vector<std::uint64_t> offsets;
    Cursor cursor{*this};
    for (auto piece = pieces_.rbegin(); piece != pieces_.rend() && offsets.size() < count;
         ++piece) {
      const auto before = std::ssize(offsets);
      for (cursor.go_to(*piece); cursor.next() != nullptr;) offsets.push_back(cursor.offset());
      std::reverse(offsets.begin() + before, offsets.end());
    }
    offsets.resize(std::min<std::uint64_t>(count, offsets.size()));
    return offsets;
  }

  void find_totals(const Layout& layout) {
    // Most tables are spared a pass over their last piece.
    std::string scratch;
    const std::uint64_t end = pieces_.empty() ? 0 : pieces_.back().end;
    const std::uint64_t tail = std::min<std::uint64_t>(end, 16 << 10);
    if (lowered(text_.bytes.read(end - tail, tail, scratch)).find("total") != std::string::npos)
      facts_.totals = totals_among(*this, last_rows(most_footer_rows), layout);
  }

  void leave_out_last(std::uint64_t count) {
    const std::vector<std::uint64_t> last = last_rows(count);
    while (!last.empty() && !pieces_.empty() && pieces_.back().end > last.back()) {
      Piece& piece = pieces_.back();
      left_out_.push_back({std::max(piece.begin, last.back()), piece.end});
      piece.end = last.back();
      if (piece.end <= piece.begin) pieces_.pop_back();
    }
  }

 private:
  [[nodiscard]] std::unique_ptr<RowSplitter> splitter() const override {
    return grid_->splitter(names_.size());
  }

  void check_row(Row& row) const override {
    if (row.text.size() > max_row_bytes) throw text_.row_too_long(row.offset, row.text.size());
    if (row.width > max_columns) throw too_many_cells(text_, row.offset);
    if (!has_empty_strings_)
      std::erase_if(row.cells, [](const Cell& cell) { return cell.text.empty(); });
    const auto ends_past_header = [&] {
      return !row.cells.empty() && row.cells.back().column >= names_.size();
    };
    while (ends_past_header() && trimmed(row.cells.back().text).empty()) row.cells.pop_back();
    if (row.fault.empty() && (ends_past_header() || row.width < fewest_cells_)) {
      row.fault = ends_past_header() ? "too many cells" : "too few cells";
      row.detail =
          fmt::format("{}: {}, where the header has {}", row.fault, row.width, names_.size());
      row.garbled = true;
    }
    row.repeats_header = header_may_repeat_ && repeats_header(row);
  }

  [[nodiscard]] bool repeats_header(const Row& row) const {
    auto cell = row.cells.begin();
    for (std::uint32_t column = 0; column < names_.size(); ++column) {
      const std::string& name = names_[column];
      const bool is_there = cell != row.cells.end() && cell->column == column;
      const std::string_view text = is_there ? trimmed((cell++)->text) : "";
      // In a table of one column, a value may well be the header's word in another case.
      if (text.size() != name.size() ||
          (text != name && (row.cells.size() == 1 || lowered(text) != lowered(name)))) {
        return false;
      }
    }
    return cell == row.cells.end();
  }

  // A name that the file spells out is never given to a repeated one.
  void name_columns(const std::vector<std::string>& names) {
    std::map<std::string, std::size_t> next_numbers;
    for (const std::string& raw : names) next_numbers.emplace(tidy_name(raw), 2);
    std::set<std::string> taken;
    for (const std::string& raw : names) {
      const std::string own = tidy_name(raw);
      const auto is_taken = [&](const std::string& name) {
        return taken.contains(name) || (name != own && next_numbers.contains(name));
      };
      columns_.push_back(name_column(raw, columns_.size() + 1, next_numbers[own], is_taken));
      taken.insert(columns_.back().name);
      if (!names_.emplace_back(trimmed(raw)).empty()) fewest_cells_ = columns_.size();
    }
  }

  std::shared_ptr<const Grid> grid_;
  std::vector<std::string> names_;  ///< As the header has them, but trimmed.
  std::size_t fewest_cells_ = 0;
  bool has_empty_strings_ = false;
  bool header_may_repeat_ = true;
};

}  // namespace

std::unique_ptr<RowSource> rows_below(Heading heading, std::shared_ptr<const Grid> grid,
                                      const Layout& layout) {
  if (heading.names.empty()) {
    // What is wrong may be a quote that never closes, or a line that never ends.
    std::ignore = grid->pieces_from(heading.rows_begin);
    throw unreadable(fmt::format("{} has no header", grid->text.name),
                     "a table with no rows still has the names of its columns");
  }
  const bool is_first_import = layout.stored_columns.empty();
  const bool is_headless = is_first_import && header_is_data(heading, *grid, layout);
  if (is_headless) heading = find_heading(*grid, {.skip = layout.skip, .header = "none"});
  auto rows = std::make_unique<GridRows>(heading, std::move(grid), layout);
  if (is_headless) rows->keep_no_header();
  rows->leave_out_last(layout.skip_last.value_or(0));
  if (is_first_import) doubt_outer_rows(*rows, heading, rows->last_rows(most_footer_rows), layout);
  if (!is_first_import) rows->find_totals(layout);
  return rows;
}

std::unique_ptr<RowSource> rows_named(std::vector<std::string> names,
                                      const std::vector<std::size_t>& key,
                                      std::shared_ptr<const Grid> grid, const Layout& layout) {
  auto rows =
      std::make_unique<GridRows>(Heading{.names = std::move(names)}, std::move(grid), layout);
  rows->take_every_line(key);
  return rows;
}

}  // namespace omnigraph::importing
