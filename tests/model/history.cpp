#include "tests/model/history.hpp"

#include <algorithm>

namespace model {
namespace {

std::set<Index> ancestors(const History& history, Index commit) {
  std::set<Index> found{commit};
  for (Index at = commit; at > root; --at) {
    if (found.contains(at))
      found.insert({history.commits[at].parent, history.commits[at].merged.value_or(root)});
  }
  return found;
}

}  // namespace

std::vector<Index> History::chain(Index commit) const {
  std::vector<Index> found{commit};
  while (found.back() != root) found.push_back(commits[found.back()].parent);
  std::ranges::reverse(found);
  return found;
}

std::vector<Index> History::merge_bases(Index a, Index b) const {
  std::vector<Index> common;
  std::ranges::set_intersection(ancestors(*this, a), ancestors(*this, b),
                                std::back_inserter(common));
  std::vector<Index> bases;
  while (!common.empty()) {
    const std::set<Index> above = ancestors(*this, bases.emplace_back(common.back()));
    std::erase_if(common, [&](Index other) { return above.contains(other); });
  }
  return bases;
}

bool History::stops(const Commit& commit, Follows follows) const {
  const State& before = commits[commit.parent].state;
  return follows != Follows::all && std::ranges::any_of(before.schema, [&](const auto& entry) {
           const auto& [number, old] = entry;
           if (!commit.state.schema.contains(number)) return before.has_entities(number);
           const Type& now = commit.state.schema.at(number);
           return reshaped(old, now) &&
                  !(follows == Follows::evolving && old.evolving && now.evolving);
         });
}

std::size_t History::cleanup(std::size_t keep, std::set<Index> kept) {
  std::set<Index> states{root};
  for (const auto& [name, branch] : branches) {
    const std::vector<Index> all = chain(branch.head);
    kept.insert(all.end() - static_cast<std::ptrdiff_t>(std::min(keep, all.size())), all.end());
    states.insert(branch.head);
  }
  for (const auto& [name, commit] : tags) states.insert(commit);
  std::size_t reclaimed = 0;
  for (Index index = root + 1; index < commits.size(); ++index) {
    Commit& commit = commits[index];
    if (commit.reclaimed) continue;
    commit.reclaimed = !kept.contains(index);
    reclaimed += commit.reclaimed ? 1 : 0;
    if (!commit.reclaimed) states.insert({index, commit.parent});
  }
  for (Index index = root; index < commits.size(); ++index)
    commits[index].state_kept &= states.contains(index);
  return reclaimed;
}

bool descends(const Commit& commit, const Commit& other) {
  return std::ranges::count(commit.schema_line, other.schema_line.back()) > 0;
}

}  // namespace model
