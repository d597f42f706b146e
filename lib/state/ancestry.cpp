#include "lib/state/ancestry.hpp"

#include <algorithm>
#include <functional>
#include <map>

#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using store::Seq;

constexpr unsigned from_first = 1;
constexpr unsigned from_second = 2;
constexpr unsigned settled = 4;

// Visits commits newest first, each after all its descendants, with the marks that they passed
// down. `visit` returns the marks to pass on. The walk ends when only settled commits wait.
void pass_marks_down(Reading& tx, Seq first, unsigned first_marks, Seq second,
                     const std::function<unsigned(Seq, unsigned)>& visit) {
  std::map<Seq, unsigned, std::greater<>> waiting{{first, first_marks}};
  waiting[second] |= from_second;
  const auto is_settled = [](const auto& entry) { return (entry.second & settled) != 0; };
  for (activity::Ticker ticker; !std::ranges::all_of(waiting, is_settled); ticker.tick()) {
    const auto newest = waiting.extract(waiting.begin());
    const unsigned marks = visit(newest.key(), newest.mapped());
    const store::CommitRow commit = tx.commit_at(newest.key());
    for (const Seq parent : {commit.parent, commit.merged}) {
      if (parent != Seq::none) waiting[parent] |= marks;
    }
  }
}

}  // namespace

std::vector<Seq> merge_bases(Reading& tx, Seq a, Seq b) {
  std::vector<Seq> bases;
  pass_marks_down(tx, a, from_first, b, [&](Seq seq, unsigned marks) {
    if (marks != (from_first | from_second)) return marks;
    bases.push_back(seq);
    return marks | settled;
  });
  return bases;
}

std::vector<Seq> commits_between(Reading& tx, Seq from, Seq to) {
  std::vector<Seq> commits;
  pass_marks_down(tx, from, settled, to, [&](Seq seq, unsigned marks) {
    if (marks == from_second) commits.push_back(seq);
    return marks;
  });
  return commits;
}

}  // namespace omnigraph
