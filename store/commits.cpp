#include "store/commits.hpp"

#include <algorithm>

#include "omnigraph/error.hpp"
#include "store/base/bytes.hpp"
#include "store/queries.hpp"

namespace omnigraph::store {
namespace {

Statement select_commits(Database& db, std::string_view condition) {
  return db.prepare(std::string{"SELECT * FROM commits WHERE "}.append(condition));
}

std::optional<std::string> id_of(Database& db, Seq seq) {
  if (seq == Seq::none) return std::nullopt;
  auto query = db.prepare("SELECT id FROM commits WHERE seq = ?1");
  return query.with(seq).step() ? query.optional_text(0) : std::nullopt;
}

std::string_view text_of(const std::optional<std::string>& text) {
  return text ? std::string_view{*text} : "";
}

// The checksum of the runs is seeded with the other columns and the parents' ids, and guards them
// too.
std::int64_t seed_of(const CommitRow& commit) {
  std::uint64_t seed = 0;
  for (const std::string_view text :
       {std::string_view{commit.id}, text_of(commit.parent_id), text_of(commit.merged_parent_id),
        text_of(commit.actor), text_of(commit.message), text_of(commit.boundary)}) {
    seed = hash64(text, seed);
  }
  const auto absorb = [&](auto... numbers) {
    ((seed = hash64("", seed ^ static_cast<std::uint64_t>(numbers))), ...);
  };
  absorb(commit.seq, commit.lane, commit.parent, commit.merged, commit.version, commit.catalog,
         commit.created_at, commit.retention);
  return static_cast<std::int64_t>(seed);
}

std::string sealed_runs(const CommitRow& commit) {
  std::string runs;
  for (const auto& [type, counts] : commit.runs) {
    for (const std::uint64_t number :
         {static_cast<std::uint64_t>(type), counts.inserts, counts.updates, counts.deletes}) {
      append_varint(runs, number);
    }
  }
  seal(runs, seed_of(commit));
  return runs;
}

void read_runs(std::string_view sealed, CommitRow& commit) {
  commit.runs.clear();
  commit.counts = {};
  for (ByteReader reader{unseal(sealed, seed_of(commit))}; !reader.empty();) {
    const auto type = static_cast<TypeNumber>(reader.varint());
    commit.runs.push_back({type, {reader.varint(), reader.varint(), reader.varint()}});
    commit.counts += commit.runs.back().counts;
  }
}

// `commit` may hold the row before, which in a feed is the parent and spares two lookups.
bool read_commit(Database& db, Statement& query, CommitRow& commit) {
  if (!query.step()) return false;
  const auto parent = query.as<Seq>(3);
  const bool follows = parent != Seq::none && parent == commit.seq;
  commit.parent_id = follows ? commit.id : id_of(db, parent);
  commit.parent_catalog =
      follows ? commit.catalog
              : Seq{db.integer("SELECT catalog FROM commits WHERE seq = ?1", parent)};
  if (const auto lane = query.as<Lane>(2); lane != commit.lane)
    commit.branch = Queries{db}.branch_at(lane).name;
  commit.seq = query.as<Seq>(0);
  commit.id = query.bytes(1);
  commit.lane = query.as<Lane>(2);
  commit.parent = parent;
  commit.merged = query.as<Seq>(4);
  commit.version = query.integer(5);
  commit.catalog = query.as<Seq>(6);
  commit.changes_schema = parent != Seq::none && commit.catalog != commit.parent_catalog;
  commit.created_at = query.integer(7);
  commit.retention = query.as<Retention>(8);
  commit.actor = query.optional_text(9);
  commit.message = query.optional_text(10);
  commit.boundary = query.optional_text(11);
  commit.merged_parent_id = id_of(db, commit.merged);
  read_runs(query.bytes(12), commit);
  // Every walk through history relies on this to end.
  if (commit.parent >= commit.seq || commit.merged >= commit.seq ||
      commit.parent_catalog > parent || commit.parent_id.has_value() == (commit.seq == Seq::root) ||
      commit.merged_parent_id.has_value() == (commit.merged == Seq::none)) {
    throw damaged_store("a commit has an impossible parent");
  }
  return true;
}

bool visit_all(Database& db, Statement& query, const CommitVisitor& visit) {
  activity::Ticker ticker;
  for (CommitRow commit; read_commit(db, query, commit); ticker.tick()) {
    if (!visit(commit)) return false;
  }
  return true;
}

Error broken_chain() {
  return damaged_store("a commit is missing from its branch");
}

}  // namespace

Position CommitRow::start_of(TypeNumber type) const {
  std::uint64_t ordinal = 0;
  for (const Run& run : runs) {
    if (run.type == type) break;
    ordinal += run.counts.total();
  }
  return position_of(seq, static_cast<std::uint32_t>(ordinal));
}

CommitRow Queries::commit_at(Seq seq) {
  CommitRow commit;
  if (!read_commit(db_, select_commits(db_, "seq = ?1").with(seq), commit)) throw broken_chain();
  return commit;
}

std::optional<CommitRow> Queries::find_commit(std::string_view id) {
  const Seq seq{db_.integer("SELECT seq FROM commits WHERE id = ?1", id)};
  if (seq == Seq::none) return std::nullopt;
  return commit_at(seq);
}

std::vector<CommitRow> Queries::commits_matching(std::string_view part) {
  auto query = db_.prepare(R"sql(
    SELECT seq FROM commits WHERE id >= ?1 AND id < ?1 || '~'
    UNION
    SELECT seq FROM commits WHERE substr(id, -6) = substr(?1, -6) AND substr(id, -length(?1)) = ?1
    LIMIT 10)sql");
  std::vector<CommitRow> commits;
  for (query.with(part); query.step();) commits.push_back(commit_at(query.as<Seq>(0)));
  return commits;
}

Seq Queries::last_seq() {
  return Seq{db_.integer("SELECT max(seq) FROM commits")};
}

bool Queries::any_reclaimed() {
  return db_.integer("SELECT 1 FROM commits WHERE retention > 0 LIMIT 1") != 0;
}

View Queries::view_of(const CommitRow& commit) {
  View view{{{commit.lane, commit.seq}}};
  while (view.stretches.back().lane != Lane::main) {
    const Branch branch = branch_at(view.stretches.back().lane);
    if (branch.fork >= view.stretches.back().last) throw broken_chain();
    view.stretches.push_back({commit_at(branch.fork).lane, branch.fork});
  }
  std::ranges::reverse(view.stretches);
  return view;
}

void Queries::scan_chain(const View& view, Seq after, const CommitVisitor& visit) {
  const auto visit_linked = [&](const CommitRow& commit) {
    if (commit.parent != after) throw broken_chain();
    after = commit.seq;
    return visit(commit);
  };
  for (const auto& [lane, last] : view.stretches) {
    if (last <= after) continue;
    auto query = select_commits(db_, "lane = ?1 AND seq > ?2 AND seq <= ?3 ORDER BY seq");
    if (!visit_all(db_, query.with(lane, after, last), visit_linked)) return;
    if (after != last) throw broken_chain();
  }
}

void Queries::scan_chain_backwards(const View& view, const CommitVisitor& visit) {
  Seq expected = view.stretches.back().last;
  const auto visit_linked = [&](const CommitRow& commit) {
    if (commit.seq != expected) throw broken_chain();
    expected = commit.parent;
    return visit(commit);
  };
  auto query = select_commits(db_, "lane = ?1 AND seq <= ?2 ORDER BY seq DESC");
  for (auto stretch = view.stretches.rbegin(); stretch != view.stretches.rend(); ++stretch) {
    if (!visit_all(db_, query.with(stretch->lane, stretch->last), visit_linked)) return;
  }
  if (expected != Seq::none) throw broken_chain();
}

void Queries::scan_all_commits(const std::function<void(const CommitRow&)>& visit) {
  auto query = select_commits(db_, "true ORDER BY seq");
  activity::Ticker ticker;
  for (CommitRow commit; read_commit(db_, query, commit); ticker.tick()) visit(commit);
}

void insert_commit(Database& db, const CommitRow& commit) {
  db.run("INSERT INTO commits VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)", commit.seq,
         commit.id, commit.lane, commit.parent, commit.merged, commit.version, commit.catalog,
         commit.created_at, commit.retention, commit.actor, commit.message, commit.boundary,
         Blob{sealed_runs(commit)});
}

void set_retention(Database& db, Seq seq, Retention retention) {
  CommitRow commit = Queries{db}.commit_at(seq);
  commit.retention = retention;
  db.run("UPDATE commits SET retention = ?2, runs = ?3 WHERE seq = ?1", seq, retention,
         Blob{sealed_runs(commit)});
}

CatalogRow Queries::catalog_at(Seq seq) {
  auto query = db_.prepare("SELECT * FROM catalogs WHERE seq = ?1");
  if (!query.with(seq).step()) throw damaged_store("a schema is missing");
  const auto key = static_cast<std::int64_t>(seq);
  const bool retyped = query.columns() > 3 && !query.bytes(3).empty();
  return {std::string{unseal(query.bytes(1), key)}, std::string{unseal(query.bytes(2), key)},
          std::string{retyped ? unseal(query.bytes(3), key) : ""}};
}

Seq Queries::last_catalog() {
  return Seq{db_.integer("SELECT max(seq) FROM catalogs")};
}

void insert_catalog(Database& db, Seq seq, CatalogRow catalog) {
  for (std::string* part : {&catalog.source, &catalog.lineages, &catalog.retypings})
    seal(*part, static_cast<std::int64_t>(seq));
  db.run("INSERT INTO catalogs VALUES (?1, ?2, ?3, ?4)", seq, Blob{catalog.source},
         Blob{catalog.lineages}, Blob{catalog.retypings});
}

}  // namespace omnigraph::store
