#include "store/index/lookups.hpp"

namespace omnigraph::store {

std::vector<Position> positions_with(Database& db, std::int64_t hash) {
  std::vector<Position> positions;
  auto query = db.prepare("SELECT position FROM lookups WHERE hash = ?1 ORDER BY position");
  for (query.with(hash); query.step();) positions.push_back(query.as<Position>(0));
  return positions;
}

bool has_lookup(Database& db, Lookup lookup) {
  return db.integer("SELECT 1 FROM lookups WHERE hash = ?1 AND position = ?2", lookup.hash,
                    lookup.position) != 0;
}

bool any_lookups(Database& db) {
  return db.integer("SELECT 1 FROM lookups LIMIT 1") != 0;
}

void erase_all_lookups(Database& db) {
  db.run("DELETE FROM lookups");
}

std::uint64_t count_lookups(Database& db) {
  return static_cast<std::uint64_t>(db.integer("SELECT count(*) FROM lookups"));
}

void erase_lookup(Database& db, Lookup lookup) {
  db.run("DELETE FROM lookups WHERE hash = ?1 AND position = ?2", lookup.hash, lookup.position);
}

}  // namespace omnigraph::store
