#include "lib/import/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

#include "lib/import/kept_flags.hpp"
#include "lib/import/read/column_names.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/ids.hpp"
#include "store/base/vector_of.hpp"

namespace omnigraph::importing {
namespace {

// A key of three cells of this size still fits an id, even if each byte needs an escape.
constexpr std::size_t longest_key_cell = max_id_bytes / 8;

// Where the rows of a stored type were in its last JSON file, unless a note says so. It is a memo,
// so that a switch from CSV to JSON is no change of schema. The top of a document is written as a
// line feed and a bracket.
std::string memo_of_place(const Type& type) {
  return "import/records/" + type.id;
}

Layout layout_for(const SurveyedTable& table, const ImportRequest& request, Reading* tx) {
  Layout layout = layout_of(table.settings);
  layout.pad = request.pad;
  layout.records_are_given = states(request.settings, Setting::records);
  if (table.stored == nullptr) return layout;
  if (layout.records.empty() && !request.settings.contains(Setting::records)) {
    const std::string place = tx->recall(memo_of_place(*table.stored)).value_or("");
    layout.records = place == "\n[" ? "." : place == "\n{" ? "" : place;
  }
  for (const Property* property : table.stored->declared_order())
    layout.stored_columns.push_back(property->name);
  for (const Setting end : {Setting::src, Setting::dst}) {
    if (const auto argument = value_of(table.settings, end))
      layout.stored_columns.push_back(TypedColumn::parse(*argument).column);
  }
  return layout;
}

// Lines the part's columns up with those of the parts before it, and adds the rest.
void join_columns(SurveyedTable& table, Part& part) {
  std::vector<ColumnName> own;
  for (std::size_t at = 0; at < part.source->column_count(); ++at) {
    std::string& name = own.emplace_back(part.source->column(at)).name;
    if (const auto other = part.renamed.find(name); other != part.renamed.end())
      name = other->second;
  }
  const auto namesakes = pair_names(vector_of(own, &ColumnName::name), table.column_names());

  std::vector<std::size_t> order(own.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, {}, [&](std::size_t at) { return own[at].position; });
  part.columns.resize(own.size());
  part.survey.columns.resize(own.size());
  for (const std::size_t at : order) {
    part.columns[at] = namesakes[at].value_or(table.columns.size());
    if (!namesakes[at]) table.columns.push_back({std::move(own[at])});
    SurveyedColumn& column = table.columns[part.columns[at]];
    ColumnSurvey& values = part.survey.columns[at];
    const auto aside = table.shapes_set_aside.find(column.name);
    if (aside != table.shapes_set_aside.end()) values.shapes |= aside->second;
    column.shapes |= values.shapes;
    column.filled += values.filled;
  }
  if (table.columns.size() > max_columns) {
    throw part.source->text().past_limit(0, "columns", max_columns, table.columns.size(),
                                         "the files have too many different columns");
  }
}

}  // namespace

void Survey::add(const Row& row) {
  if (row.repeats_header) {
    repeated_headers.add({1, row.offset});
    return;
  }
  ++rows;
  last_offset = std::max(last_offset, row.offset);
  if (!row.fault.empty()) return;
  ++sound_rows;
  std::string scratch;
  for (const Cell& cell : row.cells) {
    if (cell.column >= columns.size()) columns.resize(cell.column + 1);
    auto& [shapes, filled] = columns[cell.column];
    ++filled;
    if (cell.text.size() > longest_key_cell) shapes |= shape::too_long_for_a_key;
    if (cell.form == Cell::Form::text && cell.text == "\\N") shapes |= shape::escaped_null;
    if (cell.form == Cell::Form::text && is_guarded(cell.text)) shapes |= shape::guarded;
    // Once a column has text, words tell nothing new.
    const bool is_word = cell.form <= Cell::Form::string && cell.text >= "A";
    if (!is_word || (shapes & shape::text) == 0) shapes |= meaning_of(cell, {}, scratch).shapes;
  }
}

void Survey::add(const Survey& other) {
  rows += other.rows;
  sound_rows += other.sound_rows;
  last_offset = std::max(last_offset, other.last_offset);
  repeated_headers.add(other.repeated_headers);
  columns.resize(std::max(columns.size(), other.columns.size()));
  for (std::size_t at = 0; at < other.columns.size(); ++at) {
    columns[at].shapes |= other.columns[at].shapes;
    columns[at].filled += other.columns[at].filled;
  }
}

const Cell* Part::cell(const Row& row, std::size_t column) const {
  const auto found =
      std::ranges::find(row.cells, column, [&](const Cell& one) { return columns[one.column]; });
  return found == row.cells.end() ? nullptr : &*found;
}

bool SurveyedTable::has_header() const {
  return std::ranges::any_of(parts, [](const Part& one) { return one.source->facts().has_header; });
}

std::uint64_t SurveyedTable::rows() const {
  std::uint64_t count = rows_set_aside;
  for (const Part& part : parts) count += part.survey.rows;
  return count;
}

std::uint64_t SurveyedTable::sound_rows() const {
  std::uint64_t count = 0;
  for (const Part& part : parts) count += part.survey.sound_rows;
  return count;
}

std::string SurveyedTable::files() const {
  const std::string& first = parts.front().source->name();
  return parts.size() == 1 ? first
                           : fmt::format("{} (and {})", first, counted(parts.size() - 1, "other"));
}

std::vector<std::string> SurveyedTable::column_names() const {
  return vector_of(columns, &SurveyedColumn::name);
}

std::optional<std::size_t> SurveyedTable::find(std::string_view wanted) const {
  const auto exact = std::ranges::find(columns, wanted, &SurveyedColumn::name);
  if (exact != columns.end()) return exact - columns.begin();
  if (const auto at = pair_names({tidy_name(wanted)}, column_names())[0]) return at;
  // A reserved name may be given as its property has it.
  const std::string_view bare = wanted.substr(0, wanted.size() - 1);
  return wanted.ends_with('_') && !fault_of_name(kind, bare).empty() ? find(bare) : std::nullopt;
}

std::optional<std::size_t> SurveyedTable::find_key(std::string_view argument) const {
  const auto whole = find(argument);
  return whole || !argument.starts_with(name + ".") ? whole
                                                    : find(argument.substr(name.size() + 1));
}

void SurveyedTable::each_row(const std::function<bool(const Part&, const Row&)>& visit) const {
  for (const Part& part : parts) {
    for (RowSource::Cursor rows{*part.source, part.pieces}; const Row* row = rows.next();) {
      if (row->is_sound() && !visit(part, *row)) return;
    }
  }
}

std::vector<SurveyedTable> open_tables(const std::vector<Input>& inputs,
                                       const ImportRequest& request, const Catalog& catalog,
                                       Reading* tx) {
  const std::vector<Target> targets = targets_of(inputs, request, catalog, tx);
  std::vector<SurveyedTable> tables;
  std::uint64_t number = 1;
  for (std::size_t at = 0; at < inputs.size(); ++at) {
    auto table = std::ranges::find(tables, targets[at].name, &SurveyedTable::name);
    if (table == tables.end()) {
      const Type* stored = targets[at].stored;
      const Settings kept = stored == nullptr ? Settings{} : settings_in(stored->notes);
      table = tables.insert(table, {targets[at], overridden(kept, request.settings)});
    }
    const std::shared_ptr<const RowSource> source =
        inputs[at].table.rows(layout_for(*table, request, tx));
    table->parts.push_back({source, at, number, source->pieces()});
    number += source->size();
  }
  return tables;
}

void remember_place(Writing& tx, const SurveyedTable& table, const ImportRequest& request) {
  const std::string& found = table.parts.back().source->facts().records;
  const bool is_replaced = request.settings.contains(Setting::records);
  if (table.stored == nullptr || (found.empty() && !is_replaced)) return;
  tx.remember(memo_of_place(*table.stored), found == "." ? "\n[" : found);
}

SurveyedTable surveyed(SurveyedTable table,
                       const std::function<bool(const Part&, const Row&)>& is_bad) {
  activity::begin("surveying rows");
  for (Part& part : table.parts) {
    const auto count = [&](RowSource::Cursor& cursor, const Piece&, Survey& own) {
      const std::uint64_t before = own.rows;
      while (const Row* row = cursor.next()) {
        if (is_bad && row->is_sound() && is_bad(part, *row)) {
          own.add(Row{.offset = row->offset, .fault = "bad"});
        } else {
          own.add(*row);
        }
      }
      activity::advance(own.rows - before);
    };
    part.survey = {};
    for (const Survey& some : over_pieces<Survey>(part, count)) part.survey.add(some);
  }
  return with_columns(std::move(table));
}

SurveyedTable with_columns(SurveyedTable table) {
  table.columns.clear();
  for (Part& part : table.parts) join_columns(table, part);
  // Without a header, a column is known only from the rows that have it.
  for (const auto& [name, shapes] : table.shapes_set_aside) {
    if (!table.has_header() && !table.find(name)) table.columns.push_back({{name}, {shapes}});
  }
  for (const Part& part : table.parts) {
    std::vector<bool> present(table.columns.size(), !part.source->facts().has_header);
    for (const std::size_t column : part.columns) present[column] = true;
    for (std::size_t at = 0; at < present.size(); ++at) {
      if (!present[at]) table.columns[at].missing_in = part.source->name();
    }
  }
  return table;
}

}  // namespace omnigraph::importing
