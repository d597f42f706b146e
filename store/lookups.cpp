#include "store/lookups.hpp"

namespace omnigraph::store {
namespace {

constexpr std::size_t full_batch = 128;

}  // namespace

void LookupWriter::add(Lookup lookup) {
  rows_.push_back(lookup);
  if (rows_.size() == full_batch) flush();
}

void LookupWriter::flush() {
  if (rows_.empty()) return;
  const std::size_t batch = rows_.size() == full_batch ? full_batch : 1;
  // Two values of one image may share a hash, and one row then serves both.
  auto insert = db_.prepare(repeat_values("INSERT OR IGNORE INTO lookups VALUES", "(?,?)", batch));
  for (std::size_t next = 0; next < rows_.size(); insert.step()) {
    insert.with();
    int index = 0;
    for (const std::size_t end = next + batch; next < end; ++next) {
      insert.bind(++index, rows_[next].hash);
      insert.bind(++index, rows_[next].position);
    }
  }
  rows_.clear();
}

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

std::uint64_t count_lookups(Database& db) {
  return static_cast<std::uint64_t>(db.integer("SELECT count(*) FROM lookups"));
}

void erase_lookup(Database& db, Lookup lookup) {
  db.run("DELETE FROM lookups WHERE hash = ?1 AND position = ?2", lookup.hash, lookup.position);
}

}  // namespace omnigraph::store
