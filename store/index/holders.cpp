#include "store/index/holders.hpp"

#include "omnigraph/error.hpp"

namespace omnigraph::store {

constexpr BatchInsert::Sql insert_holders{
    "INSERT OR IGNORE INTO holders (until, lane, since, type, id, hash) VALUES",
    "('',?1,?2,?,?,?)"};

HolderWriter::HolderWriter(Database& db, Lane lane, Seq seq)
    : db_{db}, lane_{lane}, seq_{seq}, rows_{db, insert_holders, lane, seq} {}

void HolderWriter::end(std::int64_t hash, TypeNumber type, std::string_view id) {
  db_.run(
      "UPDATE OR FAIL holders SET until = ?5 WHERE hash = ?1 AND lane = ?2 AND until = '' AND type "
      "= ?3 AND id = ?4",
      hash, lane_, type, Blob{id}, seq_);
}

bool scan_holders(Database& db, const View& view, TypeNumber type, std::int64_t hash,
                  const std::function<bool(std::string_view)>& visit) {
  if (db.format() < 2) return true;
  auto query = db.prepare(
      "SELECT id FROM holders WHERE hash = ?1 AND lane = ?2 AND until > ?3 AND since <= ?3 AND "
      "type = ?4");
  // A lane's own holders are the likeliest to be real.
  for (auto stretch = view.stretches.rbegin(); stretch != view.stretches.rend(); ++stretch) {
    for (query.with(hash, stretch->lane, stretch->last, type); query.step();) {
      if (!visit(query.bytes(0))) return false;
    }
  }
  return true;
}

bool has_holder(Database& db, const View& view, TypeNumber type, std::int64_t hash,
                std::string_view id) {
  // The first query is a single seek, and answers for all but what a lane has ended since a fork.
  return db.format() > 1 && std::ranges::any_of(view.stretches, [&](const View::Stretch& stretch) {
           return db.integer(
                      "SELECT 1 FROM holders WHERE hash = ?1 AND lane = ?2 AND until = '' AND "
                      "since <= ?3 AND type = ?4 AND id = ?5",
                      hash, stretch.lane, stretch.last, type, Blob{id}) != 0 ||
                  db.integer(
                      "SELECT 1 FROM holders WHERE hash = ?1 AND lane = ?2 AND until > ?3 AND "
                      "until < '' AND since <= ?3 AND type = ?4 AND id = ?5",
                      hash, stretch.lane, stretch.last, type, Blob{id}) != 0;
         });
}

void insert_holding(Database& db, const Holding& holding) {
  db.run(R"sql(
    INSERT INTO holders VALUES (?1, ?2, coalesce(?3, ''), ?4, ?5, ?6)
    ON CONFLICT DO UPDATE SET since = min(since, excluded.since))sql",
         holding.hash, holding.lane, holding.until, holding.type, Blob{holding.id}, holding.since);
}

void erase_holding(Database& db, const Holding& holding) {
  db.run(R"sql(
    DELETE FROM holders
    WHERE hash = ?1 AND lane = ?2 AND until = coalesce(?3, '') AND type = ?4 AND id = ?5)sql",
         holding.hash, holding.lane, holding.until, holding.type, Blob{holding.id});
}

void erase_holdings(Database& db, const std::function<bool(const Holding&)>& is_needless) {
  activity::Ticker ticker;
  Holding row;
  // SQLite lets a query's own row be deleted under it.
  for (auto query = db.prepare("SELECT hash, type, id, lane, since, until FROM holders");
       query.step(); ticker.tick()) {
    const auto until = query.as<Seq>(5);
    row = {query.integer(0), query.as<TypeNumber>(1),
           query.text(2),    query.as<Lane>(3),
           query.as<Seq>(4), until == Seq::none ? std::nullopt : std::optional{until}};
    if (is_needless(row)) erase_holding(db, row);
  }
}

std::optional<std::uint64_t> saved_degree(Database& db, const CommitRow& commit, TypeNumber type,
                                          std::string_view source) {
  auto query = db.prepare(
      "SELECT edges FROM degrees WHERE lane = ?1 AND type = ?2 AND source = ?3 AND catalog = ?4");
  if (!query.with(commit.lane, type, Blob{source}, commit.catalog).step()) return std::nullopt;
  return query.as<std::uint64_t>(0);
}

void save_degree(Database& db, const CommitRow& commit, TypeNumber type, std::string_view source,
                 std::uint64_t edges) {
  db.run("INSERT OR REPLACE INTO degrees VALUES (?1, ?2, ?3, ?4, ?5)", commit.lane, type,
         Blob{source}, commit.catalog, edges);
}

void erase_degrees(Database& db) {
  db.run("DELETE FROM degrees");
}

}  // namespace omnigraph::store
