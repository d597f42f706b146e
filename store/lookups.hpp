#pragma once

#include <cstdint>
#include <vector>

#include "store/ids.hpp"
#include "store/sqlite.hpp"

namespace omnigraph::store {

/// Says that the after image at `position` holds an indexed value with this 47-bit `hash`.
struct Lookup {
  std::int64_t hash;
  Position position;
};

/// Inserts lookups, many to a statement. They go in fastest in hash order.
class LookupWriter {
 public:
  explicit LookupWriter(Database& db) : db_{db} {}
  void add(Lookup lookup);
  void flush();

 private:
  Database& db_;
  std::vector<Lookup> rows_;
};

/// The candidates for a value: on any lane, of any age, and maybe only of equal hash.
[[nodiscard]] std::vector<Position> positions_with(Database& db, std::int64_t hash);
[[nodiscard]] bool has_lookup(Database& db, Lookup lookup);
[[nodiscard]] std::uint64_t count_lookups(Database& db);
void erase_lookup(Database& db, Lookup lookup);

}  // namespace omnigraph::store
