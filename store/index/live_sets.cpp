#include "store/index/live_sets.hpp"

#include "store/base/bytes.hpp"
#include "store/base/compression.hpp"

namespace omnigraph::store {
namespace {

std::int64_t live_set_key(TypeNumber type, Seq seq) {
  return static_cast<std::int64_t>(position_of(seq, static_cast<std::uint32_t>(type)));
}

}  // namespace

LiveSet newest_live_set(Database& db, const View& view, TypeNumber type) {
  if (db.format() < 2) return {};
  auto query = db.prepare(
      "SELECT seq, positions FROM live_sets WHERE type = ?1 AND lane = ?2 AND seq <= ?3 ORDER BY "
      "seq DESC");
  for (auto stretch = view.stretches.rbegin(); stretch != view.stretches.rend(); ++stretch) {
    if (!query.with(type, stretch->lane, stretch->last).step()) continue;
    std::string bytes;
    decompress(unseal(query.bytes(1), live_set_key(type, query.as<Seq>(0))), bytes);
    return {query.as<Seq>(0), PositionSet::decode(bytes)};
  }
  return {};
}

void save_live_set(Database& db, const CommitRow& commit, TypeNumber type, PositionSet& positions) {
  std::string bytes;
  compress(positions.encode(), bytes);
  seal(bytes, live_set_key(type, commit.seq));
  db.run("INSERT OR REPLACE INTO live_sets VALUES (?1, ?2, ?3, ?4)", type, commit.lane, commit.seq,
         Blob{bytes});
}

void erase_stale_live_sets(Database& db) {
  db.run(
      "DELETE FROM live_sets WHERE (SELECT retention FROM commits WHERE seq = live_sets.seq) = ?1",
      Retention::record);
}

void erase_all_live_sets(Database& db) {
  db.run("DELETE FROM live_sets");
}

}  // namespace omnigraph::store
