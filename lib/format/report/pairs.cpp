#include "lib/format/report/pairs.hpp"

#include <algorithm>
#include <cstdint>
#include <unordered_map>

#include "lib/format/writers.hpp"
#include "store/base/bytes.hpp"

namespace omnigraph {
namespace {

// A row's hash is the sum of these, so that one cell can be taken out of it.
std::uint64_t cell_hash(const Fields& row, Slot slot) {
  return row[slot].empty() ? 0 : hash64(row[slot], slot + 1);
}

std::vector<std::uint64_t> row_hashes(std::span<const Fields> rows,
                                      const std::vector<const Property*>& columns) {
  std::vector<std::uint64_t> hashes(rows.size());
  for (std::size_t i = 0; i < rows.size(); ++i) {
    for (const Property* column : columns) hashes[i] += cell_hash(rows[i], column->slot);
  }
  return hashes;
}

}  // namespace

std::vector<std::pair<std::size_t, std::size_t>> pair_rows(std::span<const Fields> deleted,
                                                           std::span<const Fields> inserted,
                                                           const Type& type) {
  std::vector<std::pair<std::size_t, std::size_t>> pairs;
  if (deleted.empty() || inserted.empty()) return pairs;
  const std::vector<const Property*> columns = ends_and_properties(type);
  // A row that is taken has the hash of one with no values, which pairs with nothing.
  std::vector<std::uint64_t> old_hashes = row_hashes(deleted, columns);
  std::vector<std::uint64_t> new_hashes = row_hashes(inserted, columns);
  // The first columns tend to say which row it is, so the last are tried first.
  for (auto column = columns.rbegin(); column != columns.rend(); ++column) {
    if (is_end(type, **column)) break;
    const Slot slot = (*column)->slot;
    std::unordered_map<std::uint64_t, std::vector<std::size_t>> by_the_rest;
    for (std::size_t old = deleted.size(); old-- > 0;) {
      const std::uint64_t rest = old_hashes[old] - cell_hash(deleted[old], slot);
      if (old_hashes[old] != 0 && rest != 0) by_the_rest[rest].push_back(old);
    }
    for (std::size_t now = 0; now < inserted.size(); ++now) {
      const auto found = by_the_rest.find(new_hashes[now] - cell_hash(inserted[now], slot));
      if (new_hashes[now] == 0 || found == by_the_rest.end() || found->second.empty()) continue;
      const std::size_t old = found->second.back();
      const auto differs_only_here = [&](const Property* other) {
        return (deleted[old][other->slot] != inserted[now][other->slot]) == (other->slot == slot);
      };
      if (!std::ranges::all_of(columns, differs_only_here)) continue;
      found->second.pop_back();
      old_hashes[old] = new_hashes[now] = 0;
      pairs.emplace_back(old, now);
    }
  }
  std::ranges::sort(pairs, {}, &std::pair<std::size_t, std::size_t>::second);
  return pairs;
}

}  // namespace omnigraph
