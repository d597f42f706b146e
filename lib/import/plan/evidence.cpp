
#include <map>

#include "lib/import/plan/column_pairs.hpp"
#include "lib/import/plan/planning_steps.hpp"
#include "lib/import/row_reader.hpp"
#include "lib/text/decimal.hpp"
#include "lib/text/escapes.hpp"
#include "lib/value/number.hpp"

// What a plan asks of the rows and the store, beyond their survey.
namespace omnigraph::importing {
namespace {

constexpr std::size_t most_sampled_cells = 3;
// Past this, the search for renames samples the rows. A wrong verdict costs a drop and an addition,
// and never a value.
constexpr std::uint64_t most_compared_cells = 1'000'000;

// Visits the cells of `column` with their meanings, until `visit` returns false.
void each_meaning(const PlannedTable& draft, const PlannedColumn& column,
                  const std::function<bool(const Part&, const Row&, const Cell&, Meaning)>& visit) {
  const auto place = static_cast<std::size_t>(&column - draft.columns.data());
  std::string scratch;
  draft.table.each_row([&](const Part& part, const Row& row) {
    const Cell* cell = part.cell(row, place);
    const Spelling spelling = column.spellings[draft.table.place_of(part)];
    return cell == nullptr || visit(part, row, *cell, meaning_of(*cell, spelling, scratch));
  });
}

// Visits every `stride`th row that is a stored entity too, until `visit` returns false.
void each_shared_row(const PlannedTable& draft, State& stored, std::uint64_t stride,
                     const std::function<bool(const Part&, const Row&, const Fields&)>& visit) {
  const Type& type = *draft.table.stored;
  std::map<const Part*, RowReader> readers;
  std::uint64_t count = 0;
  draft.table.each_row([&](const Part& part, const Row& row) {
    if (count++ % stride != 0) return true;
    RowReader& reader =
        readers.try_emplace(&part, draft, draft.table.place_of(part), stored.catalog(), type)
            .first->second;
    const bool has_id = !reader.identify(row) && !reader.id.empty();
    const MaybeImage image = has_id ? stored.find(type, reader.id) : std::nullopt;
    return !image || visit(part, row, Fields{*image});
  });
}

std::uint64_t hash_of_value(std::string_view value) {
  return value.empty() ? 0 : hash64(value, 0) | 1;
}

std::uint64_t hash_as(const Property& property, const Cell* cell, Spelling spelling) {
  std::string value;
  try {
    if (cell != nullptr) append_cell(value, *cell, "", property, spelling);
  } catch (const BadInput&) {
    value = "?";
  }
  return hash_of_value(value);
}

}  // namespace

std::vector<std::string> sample_cells(const PlannedTable& draft, const PlannedColumn& column,
                                      Shapes wanted) {
  std::vector<std::string> samples;
  const auto sample = [&](const Part& part, const Row& row, const Cell& cell, Meaning meaning) {
    if ((meaning.shapes & wanted) == 0) return true;
    samples.push_back(part.source->text().place(row.offset) + ": '" + excerpt(cell.text, 40) + "'");
    return samples.size() < most_sampled_cells;
  };
  each_meaning(draft, column, sample);
  if (samples.empty()) samples.push_back("a value of " + draft.table.files());
  return samples;
}

bool has_numbers_that_merge(const PlannedTable& draft, const PlannedColumn& column) {
  Sorter numbers{std::size_t{64} << 20};
  std::string value;
  each_meaning(draft, column, [&](const Part&, const Row&, const Cell&, Meaning meaning) {
    value.clear();
    if (append_number(value, meaning.text, Scalar::f64))
      numbers.add(value, decimal_of(meaning.text).digits);
    return true;
  });
  std::pair<std::string, std::string> last;
  for (auto reader = numbers.read(); reader.next();
       last = {std::string{reader.key()}, std::string{reader.value()}}) {
    if (reader.key() == last.first && reader.value() != last.second) return true;
  }
  return false;
}

std::vector<const Property*> had_by_all_shared_rows(const PlannedTable& draft, State& stored,
                                                    std::vector<const Property*> properties) {
  // A row that is set aside is shared, and has no value in a property without a column.
  if (properties.empty() || draft.table.rows_set_aside > 0) return {};
  bool shared = false;
  each_shared_row(draft, stored, 1, [&](const Part&, const Row&, const Fields& old) {
    shared = true;
    std::erase_if(properties, [&](const Property* one) { return old[one->slot].empty(); });
    return !properties.empty();
  });
  if (!shared) properties.clear();
  return properties;
}

std::vector<std::pair<const Property*, std::size_t>> find_renames(
    const PlannedTable& draft, State& stored, const std::vector<const Property*>& gone) {
  const Key fresh = draft.places_of(&PlannedColumn::is_new);
  if (gone.empty() || fresh.empty()) return {};

  // Each new column is read as each type that a gone property has.
  std::map<std::string, std::pair<const Property*, std::vector<ColumnHashes>>> readings;
  for (const Property* property : gone)
    readings.try_emplace(property->type.text(), property, fresh.size());
  std::vector<ColumnHashes> before(gone.size());
  const std::uint64_t width = gone.size() + fresh.size() * readings.size();
  std::vector<const Cell*> cells;
  each_shared_row(
      draft, stored, 1 + draft.table.sound_rows() * width / most_compared_cells,
      [&](const Part& part, const Row& row, const Fields& old) {
        for (std::size_t at = 0; at < gone.size(); ++at)
          before[at].push_back(hash_of_value(old[gone[at]->slot]));
        cells.assign(draft.columns.size(), nullptr);
        for (const Cell& cell : row.cells) cells[part.columns[cell.column]] = &cell;
        for (auto& [type, reading] : readings) {
          for (std::size_t at = 0; at < fresh.size(); ++at) {
            const Spelling spelling =
                draft.columns[fresh[at]].spellings[draft.table.place_of(part)];
            reading.second[at].push_back(hash_as(*reading.first, cells[fresh[at]], spelling));
          }
        }
        return true;
      });

  std::vector<const std::vector<ColumnHashes>*> after;
  after.reserve(gone.size());
  for (const Property* property : gone) after.push_back(&readings.at(property->type.text()).second);
  std::vector<std::pair<const Property*, std::size_t>> renames;
  for (const auto& [old, at] : pair_columns(before, after))
    renames.emplace_back(gone[old], fresh[at]);
  return renames;
}

}  // namespace omnigraph::importing
