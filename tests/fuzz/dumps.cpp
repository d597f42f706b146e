#include "tests/fuzz/dumps.hpp"

#include <set>
#include <stdexcept>
#include <utility>

#include "lib/import/read/array_lines.hpp"
#include "lib/import/read/csv.hpp"
#include "lib/import/read/input_tables.hpp"
#include "lib/import/read/workbook/sheet.hpp"
#include "lib/text/json_text.hpp"

namespace omnigraph::test {
namespace {

using namespace importing;

void hold(bool condition, const char* claim) {
  if (!condition) throw std::logic_error{claim};
}

std::string described(const Row& row) {
  std::string text = std::to_string(row.offset) + std::string{row.text} + std::string{row.fault};
  for (const Cell& cell : row.cells)
    text += "\n" + std::to_string(cell.column) + std::string{cell.text};
  return text;
}

void read_every_way(const RowSource& rows) {
  std::set<std::pair<std::uint64_t, std::string>> skimmed;
  RowSource::Cursor cursor{rows};
  for (const Piece& piece : rows.pieces()) {
    cursor.go_to(piece);
    for (std::string_view text = cursor.skim(); !text.empty(); text = cursor.skim())
      skimmed.emplace(cursor.offset(), text);
  }
  for (RowSource::Cursor all{rows, rows.pieces()}; const Row* row = all.next();) {
    hold(row->offset < rows.size(), "a row has a place");
    for (const Cell& cell : row->cells) {
      hold(is_utf8(cell.text), "a cell is UTF-8");
      hold(!row->fault.empty() || cell.column < rows.column_count(), "a cell has a column");
    }
    hold(skimmed.contains({row->offset, std::string{row->text}}), "skimming finds the same rows");
  }
  for (const Piece& piece : rows.left_out()) {
    for (cursor.go_to(piece); cursor.next() != nullptr;) {
    }
  }
  std::set<std::string> names;
  for (std::size_t at = 0; at < rows.column_count(); ++at) {
    const std::string name = rows.column(at).name;
    hold(!name.empty() && is_utf8(name) && names.insert(name).second, "columns have own names");
  }
}

// The size of the input picks the flags, so that every prefix of a sample tries others.
Layout layout_for(std::string_view bytes) {
  const std::size_t choice = bytes.size();
  Layout layout{.flatten = {"p"}};
  if (choice % 2 == 0) layout.stored_columns = {"id", "name"};
  if (choice % 3 == 0) layout.escape = "\\";
  if (choice % 5 == 0) layout.skip = layout.skip_last = 1;
  if (choice % 7 == 0) layout.header = "id,name";
  if (choice % 11 == 0) layout.quote = "none";
  if (choice % 13 == 0) layout.records = "a.b";
  return layout;
}

void read_tables(std::string_view bytes, const InputOptions& options) {
  for (const InputTable& table : tables_in({"dump", StoredText{std::string{bytes}}}, options))
    read_every_way(*table.rows(layout_for(bytes)));
}

std::vector<std::string> lines_in(std::initializer_list<std::string_view> pieces,
                                  CsvDialect dialect) {
  const TableText nameless;
  const auto splitter = csv_splitter(nameless, dialect, 0);
  std::vector<std::string> lines;
  std::uint64_t offset = 0;
  for (const std::string_view piece : pieces) {
    Row row;
    for (splitter->start(piece, offset); splitter->next(row);) lines.push_back(described(row));
    offset += piece.size();
  }
  return lines;
}

// Threads take a file in pieces, which are cut by looking at its quotes alone.
void require_harmless_cut(std::string_view text, CsvDialect dialect) {
  const std::size_t cut = CsvRowEnds{text, dialect}.find(0, text.size() / 2);
  hold(lines_in({text}, dialect) == lines_in({text.substr(0, cut), text.substr(cut)}, dialect),
       "a cut changes no row");
}

}  // namespace

void read_as_csv(std::string_view bytes) {
  require_harmless_cut(bytes, {});
  require_harmless_cut(bytes, {.separator = ';', .escape = '\\', .spaced = true});
  read_tables(bytes, {.format = "csv"});
}

void read_as_json(std::string_view bytes) {
  read_tables(bytes, {.format = bytes.size() % 3 == 0 ? "jsonl" : "json"});
}

void read_as_sheet(std::string_view bytes) {
  const Layout layout = layout_for(bytes);
  const auto take_part = [&] {
    const std::string_view part = bytes.substr(0, bytes.find("\n%%\n"));
    bytes.remove_prefix(std::min(bytes.size(), part.size() + 4));
    return part;
  };
  std::string_view cells = take_part();
  std::string_view strings = take_part();
  WorkbookCommons commons{.counts_from_1904 = bytes.size() % 2 == 0,
                          .styles = {{}, NumberFormat::built_in(22), NumberFormat{bytes}}};
  read_shared_strings([&] { return std::exchange(strings, {}); }, "dump", commons);
  UnpackBudget budget;
  const Sheet sheet = read_sheet([&] { return std::exchange(cells, {}); }, "dump", commons, budget);
  if (sheet.width == 0) return;
  const std::shared_ptr<const Grid> grid = array_lines(sheet.text, sheet.width);
  try {
    read_every_way(*rows_below(find_heading(*grid, layout), grid, layout));
  } catch (const Error& error) {
    hold(std::string_view{error.what()}.find(": invalid JSON: ") == std::string_view::npos,
         "a sheet is copied as sound arrays");
    throw;
  }
}

void read_as_package(std::string_view bytes) {
  read_tables(bytes, {.file_per_row = bytes.size() % 4 == 0});
}

}  // namespace omnigraph::test
