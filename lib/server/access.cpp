#include "lib/server/access.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/state/authorship.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

Error only_own(const std::string& actor) {
  return {ErrorKind::forbidden, fmt::format("actor '{}' may see its own commits only", actor)};
}

}  // namespace

Access::Access(std::string actor, std::vector<Grant> grants, std::optional<std::string> asked)
    : actor_{std::move(actor)}, grants_{std::move(grants)}, asked_{std::move(asked)} {
  if (asked_ == "") throw Error{ErrorKind::bad_request, "the principal is empty"};
  if (asked_ && asked_ != actor_ && std::ranges::all_of(grants_, &Grant::own_commits_only))
    throw only_own(actor_);
}

bool Access::admits(const Grant& grant, const std::optional<std::string>& author) const {
  return !author ||
         ((!grant.own_commits_only || author == actor_) && (!asked_ || author == asked_));
}

bool Access::sees_branch(const std::string& branch) const {
  return std::ranges::any_of(grants_, [&](const Grant& grant) { return grant.covers(branch); });
}

std::optional<std::string> Access::principal_on(const std::string& branch) const {
  if (!sees_branch(branch))
    throw Error{ErrorKind::forbidden,
                fmt::format("actor '{}' has no access to branch '{}'", actor_, branch)};
  if (std::ranges::any_of(grants_, [&](const Grant& grant) {
        return grant.covers(branch) && !grant.own_commits_only;
      }))
    return asked_;
  if (asked_ && asked_ != actor_) throw only_own(actor_);
  return actor_;
}

bool Access::sees(Graph& graph, const Commit& commit) const {
  Reading tx{graph};
  if (commit.actor || !(asked_ || std::ranges::any_of(grants_, &Grant::own_commits_only)))
    return sees(tx, commit.id, commit.actor);
  const auto row = tx.find_commit(commit.id);
  return row && sees(tx, commit.id, author_of(tx, *row));
}

bool Access::sees(Reading& tx, const std::string& id,
                  const std::optional<std::string>& author) const {
  const auto has_it = [&](const std::string& name) {
    const auto branch = tx.find_live_branch(name);
    const auto commit = tx.find_commit(id);
    return branch && commit && tx.view_of(tx.commit_at(branch->head)).sees(*commit);
  };
  return std::ranges::any_of(grants_, [&](const Grant& grant) {
    return admits(grant, author) &&
           (!grant.branches || std::ranges::any_of(*grant.branches, has_it));
  });
}

bool Access::sees(const JournalEvent& event) const {
  return std::ranges::any_of(grants_, [&](const Grant& grant) {
    return admits(grant, event.actor) && (!event.branch || grant.covers(*event.branch));
  });
}

Access Access::to_whole_graphs() const {
  std::vector<Grant> whole = grants_;
  std::erase_if(whole, [](const Grant& grant) { return grant.own_commits_only; });
  if (asked_ || whole.empty()) {
    throw Error{ErrorKind::forbidden,
                "a diff covers everyone's commits, so no principal may ask for one"};
  }
  return {actor_, std::move(whole), std::nullopt};
}

bool Access::restricted() const {
  return asked_ || std::ranges::all_of(grants_, [](const Grant& grant) {
           return grant.branches || grant.own_commits_only;
         });
}

}  // namespace omnigraph
