#include <fmt/format.h>

#include "lib/journal/chain.hpp"
#include "lib/refs/heads.hpp"
#include "lib/refs/ref_names.hpp"
#include "lib/state/ancestry.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/ulid.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph {
namespace {

void start_branch(Writing& tx, std::string_view name, store::Lane base, store::Seq fork,
                  const std::optional<std::string>& actor, std::string tool) {
  store::Branch branch{.name = std::string{trimmed(name)},
                       .lifetime = new_ulid(),
                       .base = base,
                       .fork = fork,
                       .head = fork};
  require_free_name(tx, branch.name, "branch");
  store::insert_branch(tx.db(), branch);
  append_event(tx.db(), {.kind = std::string{branch_kind},
                         .tool = std::move(tool),
                         .branch = branch.name,
                         .actor = checked_label(actor, "actor")});
}

}  // namespace

std::vector<std::string> list_branches(Graph& graph) {
  Reading tx{graph};
  return branch_names(tx);
}

std::vector<BranchDetails> describe_branches(Graph& graph) {
  Reading tx{graph};
  std::vector<BranchDetails> all;
  for (const store::Branch& branch : tx.live_branches()) {
    const store::CommitRow head = tx.commit_at(branch.head);
    BranchDetails& details = all.emplace_back(BranchDetails{branch.name, head.id});
    if (branch.lane == store::Lane::main) {
      details.created_at = tx.commit_at(store::Seq::root).created_at;
    } else {
      if (branch.base != store::Lane::none) details.from = tx.branch_at(branch.base).name;
      details.from_commit_id = tx.commit_at(branch.fork).id;
      details.created_at = ulid_micros(branch.lifetime);
    }
    details.updated_at = head.lane == branch.lane ? head.created_at : details.created_at;
  }
  return all;
}

void add_branch(Writing& tx, std::string_view name, std::string_view from,
                const std::optional<std::string>& actor, std::string tool) {
  const store::Branch base = branch_named(tx, from);
  start_branch(tx, name, base.lane, base.head, actor, std::move(tool));
}

void require_head(Reading& tx, const store::Branch& branch,
                  const std::optional<std::string>& expected) {
  if (!expected) return;
  try {
    if (resolve_commit(tx, *expected, branch.name).seq == branch.head) return;
  } catch (const Error& error) {
    if (error.kind != ErrorKind::not_found) throw;
  }
  const std::string actual = tx.commit_at(branch.head).id;
  throw Error{
      ErrorKind::precondition,
      fmt::format("precondition failed on branch '{}': expected head '{}' but current is {}",
                  branch.name, *expected, actual),
      "nothing was written; look at the newer commits, then try again",
      {.precondition_failure = {{*expected, actual}}}};
}

std::string create_branch_at(Graph& graph, std::string_view name, std::string_view commit,
                             const std::optional<std::string>& actor) {
  Writing tx{graph};
  const store::CommitRow fork = resolve_commit(tx, commit, main_branch);
  require_state(fork);
  start_branch(tx, name, store::Lane::none, fork.seq, actor, "branch create");
  tx.commit();
  return fork.id;
}

void create_branch(Graph& graph, std::string_view name, std::string_view from,
                   const std::optional<std::string>& actor) {
  Writing tx{graph};
  add_branch(tx, name, from, actor, "branch create");
  tx.commit();
}

DeletedBranch delete_branch(Graph& graph, std::string_view name,
                            const std::optional<std::string>& actor,
                            const std::optional<std::string>& if_commit) {
  Writing tx{graph};
  const store::Branch branch = branch_named(tx, name);
  if (branch.lane == store::Lane::main)
    throw Error{ErrorKind::bad_request, "cannot delete branch 'main'"};
  require_head(tx, branch, if_commit);
  for (const store::Branch& other : tx.live_branches()) {
    if (other.base != branch.lane) continue;
    throw Error{ErrorKind::bad_request,
                fmt::format("cannot delete branch '{}': branch '{}' was created from it",
                            branch.name, other.name),
                "delete that branch first"};
  }
  store::retire_branch(tx.db(), branch.lane);
  append_event(tx.db(), {.kind = std::string{revocation_kind},
                         .tool = "branch delete",
                         .branch = branch.name,
                         .actor = checked_label(actor, "actor"),
                         .witness = branch.lifetime});
  DeletedBranch deleted{tx.commit_at(branch.head).id,
                        merge_bases(tx, tx.main_head().seq, branch.head).at(0) != branch.head};
  tx.commit();
  return deleted;
}

}  // namespace omnigraph
