#include "lib/state/touched.hpp"

#include <algorithm>

#include "lib/state/ancestry.hpp"
#include "lib/state/former_graphs.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {

void TouchedEntities::add_between(const store::CommitRow& a, const store::CommitRow& b) {
  activity::begin("finding changed entities");
  const store::View view_a = tx_.view_of(a);
  const store::View view_b = tx_.view_of(b);
  // Branches that merge each other have chains that parted long ago, and a base that is near.
  if (!view_a.sees(b) && !view_b.sees(a)) {
    const store::Seq base = merge_bases(tx_, a.seq, b.seq).at(0);
    if (add_path(base, a.seq) && add_path(base, b.seq)) return;
    paths_.clear();
  }
  add_chains_apart(view_a, view_b);
}

void TouchedEntities::add(const store::CommitRow& commit) {
  for (const auto& [type, counts] : commit.runs)
    positions_[type].add_run(commit.start_of(type), counts.total());
}

// Cleanup keeps every version that a kept state sees, so reclaimed commits do no harm here.
void TouchedEntities::add_chains_apart(const store::View& a, const store::View& b) {
  for (const store::View* view : {&a, &b}) {
    tx_.scan_chain(*view, a.parts_from(b), [&](const store::CommitRow& commit) {
      add(commit);
      return true;
    });
  }
}

// A commit differs from its first parent by its changes. A merge differs from its second parent
// only where its first parent had left a base of the two. Returns false on meeting a reclaimed
// commit, whose changes are no longer all there, or a merge that `rewrite` has replayed, for which
// that need not hold.
bool TouchedEntities::add_path(store::Seq ancestor, store::Seq descendant) {
  for (std::vector<std::pair<store::Seq, store::Seq>> left{{ancestor, descendant}};
       !left.empty();) {
    const auto [from, to] = left.back();
    left.pop_back();
    if (!paths_.insert({from, to}).second) continue;
    std::vector<store::Seq> between = commits_between(tx_, from, to);
    std::ranges::reverse(between);
    std::set<store::Seq> after_from{from};
    for (const store::Seq seq : between) {
      const store::CommitRow commit = tx_.commit_at(seq);
      if (after_from.contains(commit.parent) || after_from.contains(commit.merged))
        after_from.insert(seq);
    }
    for (store::Seq seq = to; seq != from;) {
      const store::CommitRow commit = tx_.commit_at(seq);
      const bool by_first = after_from.contains(commit.parent);
      seq = by_first ? commit.parent : commit.merged;
      if (by_first ? commit.reclaimed() : commit.seq <= last_replayed(tx_)) return false;
      if (by_first) {
        add(commit);
        continue;
      }
      for (const store::Seq base : merge_bases(tx_, commit.parent, commit.merged))
        left.emplace_back(base, commit.parent);
    }
  }
  return true;
}

}  // namespace omnigraph
