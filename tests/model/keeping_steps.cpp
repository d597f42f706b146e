// Branches, tags and cleanups.

#include <doctest/doctest.h>
#include <fmt/format.h>

#include <algorithm>

#include "tests/model/steps.hpp"

namespace model {

bool create_branch(World& world, const std::string& base) {
  History& history = world.history;
  std::string name = "b";
  while (history.branches.contains(name)) name += 'b';
  if (history.branches.size() > 3) return delete_any_branch(world, base);
  if (!world.one_in(4)) {
    og::create_branch(*world.graph, name, base);
    history.branches[name] = {history.branches.at(base).head, base, ++world.numbers_used};
    history.forks.insert(history.branches[name].head);
    return true;
  }
  const Index start = world.one_in(2) && !history.tags.empty()
                          ? world.pick(history.tags).second
                          : world.below(history.commits.size());
  Verdict verdict;
  verdict.refuse_if(!history.commits[start].state_kept, og::ErrorKind::gap);
  if (verdict.check([&] { og::create_branch_at(*world.graph, name, history.commits[start].id); }))
    return false;
  history.branches[name] = {start, "", ++world.numbers_used};
  history.forks.insert(start);
  world.bases_may_be_gone |= !std::ranges::all_of(history.commits, &Commit::state_kept);
  world.saw("branch at a commit");
  return true;
}

bool delete_branch(World& world, const std::string& branch) {
  auto& branches = world.history.branches;
  Verdict verdict;
  verdict.refuse_if(
      branch == "main" ||
          std::ranges::any_of(branches, [&](const auto& any) { return any.second.base == branch; }),
      og::ErrorKind::bad_request);
  return !verdict.check([&] { og::delete_branch(*world.graph, branch); }) &&
         branches.erase(branch) > 0;
}

bool delete_any_branch(World& world, const std::string& branch) {
  const std::string other = world.branch_other_than("main");
  return other.empty() ? create_branch(world, branch) : delete_branch(world, other);
}

bool toggle_tag(World& world, const std::string& branch) {
  History& history = world.history;
  const std::string name = fmt::format("t{}", world.below(3));
  if (history.tags.contains(name)) {
    REQUIRE(og::delete_tag(*world.graph, name).commit_id == history.commits[history.tags[name]].id);
    return history.tags.erase(name) > 0;
  }
  const Index commit =
      world.one_in(3) ? world.below(history.commits.size()) : history.branches.at(branch).head;
  Verdict verdict;
  verdict.refuse_if(!history.commits[commit].state_kept, og::ErrorKind::gap);
  if (verdict.check([&] { og::create_tag(*world.graph, name, history.commits[commit].id); }))
    return false;
  history.tags[name] = commit;
  return true;
}

bool cleanup(World& world, const std::string& /*branch*/) {
  const std::size_t keep = world.below(6);
  const bool ignoring = world.one_in(3);
  const std::size_t reclaimed =
      world.history.cleanup(keep, ignoring ? std::set<Index>{} : unread_commits(world));
  const og::CleanupResult result =
      og::cleanup(*world.graph, {.keep = keep, .confirm = true, .ignore_consumers = ignoring});
  REQUIRE(result.commits == reclaimed);
  for (const auto& [name, commits] : result.held_back_by_consumer) {
    if (commits > 0) world.saw("cleanup spared a consumer");
  }
  if (world.one_in(4)) og::optimize(*world.graph);
  if (world.one_in(2)) world.graph.reopen();
  if (reclaimed > 0) world.saw("cleanup");
  return reclaimed > 0;
}

}  // namespace model
