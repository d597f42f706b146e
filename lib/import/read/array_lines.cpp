#include "lib/import/read/array_lines.hpp"

#include <algorithm>
#include <utility>

#include "lib/import/read/json/json_splitter.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph::importing {
namespace {

class ArraySplitter : public JsonSplitter {
 public:
  ArraySplitter(const TableText& table, bool is_sheet) : JsonSplitter{table}, is_sheet_{is_sheet} {}

  bool skim(Row& row) override {
    if (!begin(row)) return false;
    row.text = json_.ahead().substr(0, json_.ahead().find('\n'));
    json_.advance(row.text.size());
    return true;
  }

  bool next(Row& row) override {
    while (begin(row)) {
      row.width = 0;
      if (json_.peek() == '[') {
        json_.each_item(
            [&] { row.width > max_columns ? json_.skip_value() : read_cell(row, row.width++); });
      } else {
        reject_value(row, "not an array", "an array");
      }
      row.text = json_.text_since(row.offset);
      if ((is_sheet_ ? loosen_null_words(row) : row.width > 0) || !row.fault.empty()) return true;
    }
    return false;
  }

 private:
  // People type NA into a column of numbers, as they do in CSV. False if the row has only blanks.
  bool loosen_null_words(Row& row) {
    bool filled = false;
    for (Cell& cell : row.cells) {
      Shapes shapes = 0;
      if (cell.form == Cell::Form::string && (cell.text.size() <= 4 || cell.text[0] == ' '))
        shapes = meaning_of({.text = cell.text}, {}, scratch_).shapes;
      if ((shapes & shape::nullish) != 0) cell.form = Cell::Form::text;
      filled = filled || (shapes & shape::blank) == 0;
    }
    return filled;
  }

  bool is_sheet_;
  std::string scratch_;
};

class ArrayLines : public Grid {
 public:
  using Grid::Grid;

  [[nodiscard]] std::unique_ptr<RowSplitter> splitter(std::size_t /*width*/) const override {
    return std::make_unique<ArraySplitter>(text, sheet_width > 0);
  }
  [[nodiscard]] std::vector<Piece> pieces_from(std::uint64_t offset) const override {
    return line_pieces(text, offset);
  }
  [[nodiscard]] bool has_empty_strings(std::string_view /*header*/) const override {
    return sheet_width == 0;
  }
};

}  // namespace

void append_on_one_line(std::string& out, std::string_view value) {
  // A tab is white space between values, and as wrong as a line end within a string.
  const auto begin = std::ssize(out);
  out += value;
  std::replace_if(
      out.begin() + begin, out.end(), [](char c) { return c == '\n' || c == '\r'; }, '\t');
  out += '\n';
}

std::vector<Piece> line_pieces(const TableText& text, std::uint64_t offset) {
  std::vector<Piece> pieces;
  std::string scratch;
  const std::uint64_t size = text.bytes.size();
  for (std::uint64_t end = offset + piece_bytes; offset < size;) {
    activity::throw_if_interrupted();
    const std::string_view ahead = text.bytes.read(end, 4096, scratch);
    end = std::min(size, end + std::min(ahead.find('\n'), ahead.size()));
    if (end - offset > piece_bytes + max_row_bytes) throw text.row_too_long(end - 1, end - offset);
    if (end < size && ahead.find('\n') == std::string_view::npos) continue;
    pieces.push_back({offset, end});
    offset = std::exchange(end, end + piece_bytes);
  }
  return pieces;
}

std::shared_ptr<Grid> array_lines(TableText text, std::size_t sheet_width) {
  auto grid = std::make_shared<ArrayLines>(std::move(text));
  grid->sheet_width = sheet_width;
  grid->facts.reading = sheet_width > 0 ? "sheet" : "arrays";
  return grid;
}

}  // namespace omnigraph::importing
