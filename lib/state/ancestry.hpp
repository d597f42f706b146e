#pragma once

#include <vector>

#include "lib/state/transaction.hpp"

/// Walks over both parents of each commit. They cost the commits since the two sides parted.
namespace omnigraph {

/// The common ancestors of `a` and `b` that are no other one's ancestor, newest first.
/// There is at least one, and several only after criss-cross merges.
[[nodiscard]] std::vector<store::Seq> merge_bases(Reading& tx, store::Seq a, store::Seq b);

/// The commits that `to` reaches and `from` does not, newest first.
[[nodiscard]] std::vector<store::Seq> commits_between(Reading& tx, store::Seq from, store::Seq to);

}  // namespace omnigraph
