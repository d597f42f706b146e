#include "lib/upkeep/retention.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "lib/cursor/bookmark.hpp"
#include "lib/text/time.hpp"

namespace omnigraph {

using store::Retention;
using store::Seq;

RetentionPlan::RetentionPlan(Reading& tx, const CleanupRequest& request) {
  const std::int64_t young =
      request.older_than ? now_micros() - std::chrono::microseconds{*request.older_than}.count()
                         : INT64_MAX;
  // Clocks can step back, so everything from the first young commit on counts as young.
  bool sparing = false;
  tx.scan_all_commits([&](const store::CommitRow& commit) {
    if (static_cast<std::size_t>(commit.seq) != commits_.size() + 1)
      throw damaged_store("a commit is missing");
    commits_.push_back({commit.seq, commit.parent, commit.merged, commit.retention,
                        Retention::record, commit.counts.total() > commit.counts.inserts,
                        commit.catalog});
    // The root may be younger than the commits that were dated back.
    sparing = sparing || (commit.seq != Seq::root && commit.created_at >= young);
    if (sparing || commit.seq == Seq::root) keep(commit.seq, Retention::changes);
  });

  std::vector<Seq> heads;
  for (const store::Branch& branch : tx.live_branches()) {
    heads.push_back(branch.head);
    keep(branch.head, Retention::state);
    keep_chain(branch.head, Seq::none, request.keep.value_or(0));
  }
  for (const store::TagRow& tag : tx.all_tags()) keep(tag.seq, Retention::state);
  std::vector<CursorPlace> places;
  for (const std::string& cursor : request.protected_cursors) {
    const CursorPlace& place = places.emplace_back(locate_cursor(tx, cursor));
    held_back.push_back(0);
    for (Seq seq = place.branch.head; seq > place.commit.seq; seq = at(seq).parent) {
      if (at(seq).newly_reclaimed()) ++held_back.back();
    }
  }
  for (const CursorPlace& place : places)
    keep_chain(place.branch.head, place.commit.seq, UINT64_MAX);
  for (const CommitRetention& commit : commits_) {
    if (!commit.reclaimed() && commit.parent != Seq::none) keep(commit.parent, Retention::state);
  }
  keep_merge_bases(heads);
}

void RetentionPlan::keep(Seq seq, Retention retention) {
  CommitRetention& commit = at(seq);
  // It is too late to spare a reclaimed commit, and that is no reason to keep its state.
  if (retention == Retention::changes && commit.was != Retention::changes) return;
  commit.becomes = std::max(commit.was, std::min(commit.becomes, retention));
}

void RetentionPlan::keep_chain(Seq head, Seq after, std::uint64_t most) {
  for (Seq seq = head; seq > after && most > 0; seq = at(seq).parent, --most)
    keep(seq, Retention::changes);
}

// A base of two heads is reached by both, and none of its children is. So more heads reach it than
// reach any one child, which one pass finds for all pairs at once. The bases of later merges are
// among these, or are later commits.
void RetentionPlan::keep_merge_bases(const std::vector<Seq>& heads) {
  struct Reach {
    std::set<Seq> heads;
    std::size_t most_through_one_child = 0;
  };
  std::map<Seq, Reach, std::greater<>> waiting;
  for (const Seq head : heads) waiting[head].heads.insert(head);
  while (!waiting.empty()) {
    auto newest = waiting.extract(waiting.begin());
    Reach& reach = newest.mapped();
    if (reach.heads.size() > reach.most_through_one_child)
      keep(newest.key(), Retention::merge_base);
    if (waiting.empty()) break;  // Every head reaches this commit, and so all before it.
    for (const Seq parent : {at(newest.key()).merged, at(newest.key()).parent}) {
      if (parent == Seq::none) continue;
      Reach& above = waiting[parent];
      above.most_through_one_child = std::max(above.most_through_one_child, reach.heads.size());
      // The first parent comes last, and may take the set over: only the smaller one is copied.
      if (parent == at(newest.key()).parent && above.heads.size() < reach.heads.size())
        above.heads.swap(reach.heads);
      above.heads.insert(reach.heads.begin(), reach.heads.end());
    }
  }
}

std::vector<Seq> RetentionPlan::pinned() {
  std::vector<Seq> commits;
  for (const CommitRetention& commit : commits_) {
    // Only a hard drop leaves a retained commit without its parent's state.
    const bool stands_alone = !commit.reclaimed() && commit.parent != Seq::none &&
                              at(commit.parent).becomes == Retention::record;
    if (stands_alone || (commit.reclaimed() && commit.becomes != Retention::record))
      commits.push_back(commit.seq);
  }
  return commits;
}

}  // namespace omnigraph
