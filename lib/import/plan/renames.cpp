#include "lib/import/plan/renames.hpp"

#include <algorithm>
#include <set>

#include "lib/import/row_reader.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph::importing {
namespace {

// Rows times pairs. Past it the rows are sampled evenly: a wrong verdict costs a drop and an
// addition, and never a value.
constexpr std::uint64_t most_comparisons = 50'000'000;

struct Agreement {
  std::uint64_t equal = 0;
  std::uint64_t valued = 0;

  [[nodiscard]] double share() const {
    return valued == 0 ? 0 : static_cast<double>(equal) / static_cast<double>(valued);
  }
};

class RenameFinder {
 public:
  RenameFinder(Table& table, State& stored, const std::vector<const Property*>& gone)
      : table_{table}, stored_{stored}, gone_{gone} {
    for (std::size_t at = 0; at < table.columns.size(); ++at) {
      if (table.columns[at].is_new()) fresh_.push_back(at);
    }
    for (const Property* property : gone) {
      const auto same = [&](const Property* other) { return other->type == property->type; };
      if (std::ranges::none_of(types_, same)) types_.push_back(property);
      type_of_.push_back(
          static_cast<std::size_t>(std::ranges::find_if(types_, same) - types_.begin()));
    }
  }

  std::vector<std::pair<const Property*, Column*>> find() {
    if (gone_.empty() || fresh_.empty() || table_.stored->key.empty()) return {};
    const std::vector<Agreement> agreements = compare(sorted_rows());
    std::vector<std::size_t> pairs;
    for (std::size_t at = 0; at < agreements.size(); ++at) {
      const auto [equal, valued] = agreements[at];
      if (valued > 0 && equal * 10 >= valued * 9) pairs.push_back(at);
    }
    std::ranges::sort(pairs, {},
                      [&](std::size_t at) { return std::pair{-agreements[at].share(), at}; });
    std::vector<std::pair<const Property*, Column*>> renames;
    std::set<const void*> taken;
    for (const std::size_t at : pairs) {
      const Property* property = gone_[at % gone_.size()];
      Column* column = &table_.columns[fresh_[at / gone_.size()]];
      if (taken.contains(property) || taken.contains(column)) continue;
      taken.insert({property, column});
      renames.emplace_back(property, column);
    }
    return renames;
  }

 private:
  // By id: each new column's cell, as a value of each type that a gone property has.
  Sorter sorted_rows() {
    Sorter rows{std::size_t{64} << 20};
    const std::uint64_t stride =
        1 + table_.sound_rows() * gone_.size() * fresh_.size() / most_comparisons;
    std::uint64_t count = 0;
    for (const Part& part : table_.parts) {
      RowReader reader{table_, part, stored_.catalog(), *table_.stored};
      part.dump->each_row([&](const Row& row) {
        if (row.is_sound() && count++ % stride == 0 && reader.identify(row))
          rows.add(reader.id, values_in(part, row));
        return true;
      });
    }
    return rows;
  }

  std::string values_in(const Part& part, const Row& row) {
    std::vector<const Cell*> cells(table_.columns.size());
    for (const Cell& cell : row.cells) cells[part.columns[cell.column]] = &cell;
    std::string values;
    for (const std::size_t column : fresh_) {
      for (const Property* property : types_) {
        std::string value;
        try {
          if (const Cell* cell = cells[column]) {
            append_cell(value, *cell, "", *property, part.dump->separator(),
                        table_.spelling_of(part, cell->column));
          }
        } catch (const BadInput&) {
          value = "?";
        }
        append_sized(values, value);
      }
    }
    return values;
  }

  std::vector<Agreement> compare(Sorter rows) {
    std::vector<Agreement> agreements(fresh_.size() * gone_.size());
    std::vector<std::string_view> values(types_.size());
    State::Scan scan{stored_, *table_.stored};
    bool more = scan.next();
    for (auto row = rows.read(); more && row.next();) {
      while (more && scan.id() < row.key()) more = scan.next();
      if (!more || scan.id() != row.key()) continue;
      const Fields old{scan.image()};
      ByteReader reader{row.value()};
      for (auto agreement = agreements.begin(); agreement != agreements.end();) {
        for (std::string_view& value : values) value = reader.sized();
        for (std::size_t at = 0; at < gone_.size(); ++at, ++agreement) {
          const std::string_view before = old[gone_[at]->slot];
          if (before.empty() && values[type_of_[at]].empty()) continue;
          ++agreement->valued;
          if (before == values[type_of_[at]]) ++agreement->equal;
        }
      }
    }
    return agreements;
  }

  Table& table_;
  State& stored_;
  const std::vector<const Property*>& gone_;
  std::vector<std::size_t> fresh_;
  std::vector<const Property*> types_;  ///< One gone property of each type.
  std::vector<std::size_t> type_of_;    ///< For each gone property.
};

}  // namespace

std::vector<std::pair<const Property*, Column*>> find_renames(
    Table& table, State& stored, const std::vector<const Property*>& gone) {
  return RenameFinder{table, stored, gone}.find();
}

}  // namespace omnigraph::importing
