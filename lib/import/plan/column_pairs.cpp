#include "lib/import/plan/column_pairs.hpp"

#include <algorithm>
#include <map>
#include <set>
#include <tuple>

namespace omnigraph::importing {
namespace {

// Past this, a column is tried only against its equal and its neighbours.
constexpr std::size_t most_compared_pairs = 1024;

double agreement(const ColumnHashes& one, const ColumnHashes& other) {
  double equal = 0;
  double valued = 0;
  for (std::size_t row = 0; row < one.size(); ++row) {
    if (one[row] == 0 && other[row] == 0) continue;
    ++valued;
    if (one[row] == other[row]) ++equal;
  }
  return valued > 0 && equal * 10 >= valued * 9 ? equal / valued : 0;
}

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> pair_columns(
    const std::vector<ColumnHashes>& gone,
    const std::vector<const std::vector<ColumnHashes>*>& fresh) {
  // The best agreement goes first, and among equals the pair that has moved least.
  std::set<std::tuple<double, std::size_t, std::size_t, std::size_t>> likely;
  std::map<const void*, std::map<ColumnHashes, std::size_t>> by_values;  // For each of `fresh`.
  for (std::size_t old = 0; old < gone.size(); ++old) {
    const std::vector<ColumnHashes>& columns = *fresh[old];
    const auto compare = [&](std::size_t at) {
      if (const double share = agreement(gone[old], columns[at]); share > 0)
        likely.emplace(-share, std::max(old, at) - std::min(old, at), old, at);
    };
    const auto [places, is_new] = by_values.try_emplace(&columns);
    for (std::size_t at = 0; is_new && at < columns.size(); ++at)
      places->second.emplace(columns[at], at);
    if (const auto equal = places->second.find(gone[old]); equal != places->second.end())
      compare(equal->second);
    const std::size_t reach = std::max<std::size_t>(most_compared_pairs / gone.size(), 2);
    for (std::size_t at = old - std::min(old, reach); at < std::min(columns.size(), old + reach);
         ++at)
      compare(at);
  }
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  std::set<std::size_t> paired_gone;
  std::set<std::size_t> paired_fresh;
  for (const auto& [share, distance, old, at] : likely) {
    if (paired_gone.contains(old) || !paired_fresh.insert(at).second) continue;
    paired_gone.insert(old);
    pairs.emplace_back(old, at);
  }
  return pairs;
}

}  // namespace omnigraph::importing
