#include "lib/compare/renamed_columns.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "lib/import/plan/column_pairs.hpp"
#include "lib/import/plan/keys.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::comparing {
namespace {

using importing::Key;

constexpr unsigned both_sides = 3;
constexpr std::uint64_t most_sampled_rows = 2000;
constexpr std::uint64_t most_sampled_cells = 2'000'000;

/// By row identity: a hash of its cell in each of some columns, or 0 for null.
using CellSample = std::map<std::uint64_t, std::vector<std::uint64_t>>;

}  // namespace

std::map<std::string, std::string> renamed_columns(const importing::SurveyedTable& table,
                                                   const std::vector<std::string>& key) {
  // For each column, a bit for each file that has it.
  std::vector<unsigned> sides(table.columns.size());
  for (std::size_t side = 0; side < 2; ++side) {
    for (const std::size_t column : table.parts[side].columns) sides[column] |= 1U << side;
  }
  std::array<Key, 2> own;
  std::vector<std::size_t> place_in_own(sides.size());
  Key shared;
  for (std::size_t column = 0; column < sides.size(); ++column) {
    Key& list = sides[column] == both_sides ? shared : own.at(sides[column] / 2);
    place_in_own[column] = list.size();
    list.push_back(column);
  }
  if (own[0].empty() || own[1].empty()) return {};
  Key identity;
  for (const std::string& name : key) {
    if (const auto column = table.find(name); column && sides[*column] == both_sides)
      identity.push_back(*column);
  }
  if (identity.size() < key.size() || key.empty())
    identity.assign(shared.begin(),
                    shared.begin() + std::min<std::ptrdiff_t>(std::ssize(shared), 16));

  const std::uint64_t room = std::min(most_sampled_rows, 1 + most_sampled_cells / sides.size());
  const std::uint64_t stride = 1 + table.sound_rows() / 2 / room;
  std::array<CellSample, 2> samples;
  std::array<std::uint64_t, 2> seen{};
  table.each_row([&](const importing::Part& part, const importing::Row& row) {
    const std::size_t side = table.place_of(part);
    const std::uint64_t id =
        identity.empty() ? seen.at(side)++ : key_hash(part, row, identity).value_or(0);
    if (id % stride != 0 || samples.at(side).size() > 2 * room) return true;
    const auto [entry, is_new] = samples.at(side).try_emplace(id, own.at(side).size());
    for (const importing::Cell& cell : row.cells) {
      const std::size_t column = part.columns[cell.column];
      if (is_new && sides[column] != both_sides && !trimmed(cell.text).empty())
        entry->second[place_in_own[column]] =
            std::hash<std::string_view>{}(trimmed(cell.text)) | 1U;
    }
    return true;
  });
  std::vector<importing::ColumnHashes> gone(own[0].size());
  std::vector<importing::ColumnHashes> fresh(own[1].size());
  for (const auto& [id, cells] : samples[0]) {
    const auto other = samples[1].find(id);
    if (other == samples[1].end()) continue;
    for (std::size_t at = 0; at < gone.size(); ++at) gone[at].push_back(cells[at]);
    for (std::size_t at = 0; at < fresh.size(); ++at) fresh[at].push_back(other->second[at]);
  }

  std::map<std::string, std::string> renames;
  for (const auto& [old, at] :
       importing::pair_columns(gone, std::vector(gone.size(), &std::as_const(fresh))))
    renames[table.columns[own[0][old]].name] = table.columns[own[1][at]].name;
  return renames;
}

}  // namespace omnigraph::comparing
