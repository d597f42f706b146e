#include "lib/compare/renamed_columns.hpp"

#include <algorithm>
#include <array>
#include <set>

#include "lib/import/plan/keys.hpp"
#include "lib/text/strings.hpp"

namespace omnigraph::comparing {
namespace {

using importing::Key;

constexpr std::uint64_t most_sampled_rows = 2000;
constexpr std::uint64_t most_sampled_cells = 2'000'000;
// A column is tried against so many of those that came, beginning with the one in its own place.
constexpr std::size_t most_rename_rivals = 32;

/// By row identity: a hash of its cell in each of some columns, or 0 for null.
using CellSample = std::map<std::uint64_t, std::vector<std::size_t>>;

bool columns_agree(const std::vector<std::array<const std::size_t*, 2>>& rows, std::size_t gone,
                   std::size_t come) {
  std::uint64_t filled = 0;
  std::uint64_t agreeing = 0;
  for (const auto& [older, newer] : rows) {
    if (older[gone] == 0 && newer[come] == 0) continue;
    ++filled;
    if (older[gone] == newer[come]) ++agreeing;
  }
  return filled > 0 && agreeing * 10 >= filled * 9;
}

}  // namespace

std::map<std::string, std::string> renamed_columns(const importing::SurveyedTable& table,
                                                   const std::vector<std::string>& key) {
  std::vector<unsigned> sides(table.columns.size());
  for (std::size_t side = 0; side < 2; ++side) {
    for (const std::size_t column : table.parts[side].columns) sides[column] |= 1U << side;
  }
  std::array<Key, 2> own;
  std::vector<std::size_t> place_in_own(sides.size());
  Key shared;
  for (std::size_t column = 0; column < sides.size(); ++column) {
    Key& list = sides[column] == 3 ? shared : own.at(sides[column] / 2);
    place_in_own[column] = list.size();
    list.push_back(column);
  }
  if (own[0].empty() || own[1].empty()) return {};
  Key identity;
  for (const std::string& name : key) {
    if (const auto column = table.find(name); column && sides[*column] == 3)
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
      if (is_new && sides[column] != 3 && !trimmed(cell.text).empty())
        entry->second[place_in_own[column]] =
            std::hash<std::string_view>{}(trimmed(cell.text)) | 1U;
    }
    return true;
  });
  std::vector<std::array<const std::size_t*, 2>> rows;
  for (const auto& [id, cells] : samples[0]) {
    if (const auto other = samples[1].find(id); other != samples[1].end())
      rows.push_back({cells.data(), other->second.data()});
  }

  std::map<std::string, std::string> renames;
  std::set<std::size_t> taken;
  for (std::size_t gone = 0; gone < own[0].size(); ++gone) {
    for (std::size_t step = 0; step < std::min(own[1].size(), most_rename_rivals); ++step) {
      const std::size_t come = (gone + step) % own[1].size();
      if (taken.contains(come) || !columns_agree(rows, gone, come)) continue;
      taken.insert(come);
      renames[table.columns[own[0][gone]].name] = table.columns[own[1][come]].name;
      break;
    }
  }
  return renames;
}

}  // namespace omnigraph::comparing
