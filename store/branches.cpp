#include "store/branches.hpp"

#include "omnigraph/error.hpp"
#include "store/queries.hpp"

namespace omnigraph::store {
namespace {

Statement select_branches(Database& db, std::string_view condition) {
  return db.prepare(
      std::string{"SELECT lane, name, lifetime, base, fork, head, live FROM branches WHERE "}
          .append(condition));
}

std::optional<Branch> next_branch(Statement& query) {
  if (!query.step()) return std::nullopt;
  return Branch{query.as<Lane>(0), query.text(1),    query.text(2),    query.as<Lane>(3),
                query.as<Seq>(4),  query.as<Seq>(5), query.as<bool>(6)};
}

std::vector<Branch> every_branch(Statement query) {
  std::vector<Branch> branches;
  while (auto branch = next_branch(query)) branches.push_back(std::move(*branch));
  return branches;
}

}  // namespace

std::optional<Branch> Queries::find_live_branch(std::string_view name) {
  return next_branch(select_branches(db_, "live AND name = ?1").with(name));
}

std::optional<Branch> Queries::find_branch_by_lifetime(std::string_view lifetime) {
  return next_branch(select_branches(db_, "lifetime = ?1").with(lifetime));
}

Branch Queries::branch_at(Lane lane) {
  auto branch = next_branch(select_branches(db_, "lane = ?1").with(lane));
  if (!branch) throw damaged_store("a commit's branch is missing");
  return *branch;
}

std::vector<Branch> Queries::live_branches() {
  return every_branch(select_branches(db_, "live ORDER BY name"));
}

std::vector<Branch> Queries::all_branches() {
  return every_branch(select_branches(db_, "true ORDER BY lane"));
}

void insert_branch(Database& db, Branch& branch) {
  branch.lane = Lane{db.integer("SELECT max(lane) FROM branches") + 1};
  db.run("INSERT INTO branches VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7)", branch.lane, branch.name,
         branch.lifetime, branch.base, branch.fork, branch.head, branch.live);
}

void move_head(Database& db, Lane lane, Seq head) {
  db.run("UPDATE branches SET head = ?2 WHERE lane = ?1", lane, head);
}

void retire_branch(Database& db, Lane lane) {
  db.run("UPDATE branches SET live = 0 WHERE lane = ?1", lane);
}

}  // namespace omnigraph::store
