#pragma once

#include <cstdint>
#include <vector>

#include "store/connection/sqlite.hpp"
#include "store/position.hpp"

/// Format 1's index of ends and `@unique` values. It serves the changes that were written in that
/// format, until `optimize` turns it into holders.
namespace omnigraph::store {

/// Says that the after image at `position` holds an indexed value with this 47-bit `hash`.
struct Lookup {
  std::int64_t hash;
  Position position;
};

/// The candidates for a value: on any lane, of any age, and maybe only of equal hash.
[[nodiscard]] std::vector<Position> positions_with(Database& db, std::int64_t hash);
[[nodiscard]] bool has_lookup(Database& db, Lookup lookup);
[[nodiscard]] bool any_lookups(Database& db);
[[nodiscard]] std::uint64_t count_lookups(Database& db);
void erase_lookup(Database& db, Lookup lookup);
void erase_all_lookups(Database& db);

}  // namespace omnigraph::store
