#pragma once

#include <optional>
#include <string_view>
#include <vector>

#include "lib/state/commit_names.hpp"

/// Questions about branches and commits, for the rooms that leave the store's tables alone.
namespace omnigraph {

[[nodiscard]] std::optional<store::Branch> look_up_branch(Reading& tx, std::string_view name);
/// By its whole id.
[[nodiscard]] std::optional<store::CommitRow> look_up_commit(Reading& tx, std::string_view id);
/// In name order.
[[nodiscard]] std::vector<store::Branch> all_branches(Reading& tx);

/// Visits `head` and its first parents, newest first, until `visit` returns false.
void visit_chain(Reading& tx, const store::CommitRow& head, const store::CommitVisitor& visit);

/// Whether a merge of `a` and `b` could start from the commit.
[[nodiscard]] bool is_merge_base(Reading& tx, std::string_view id, store::Seq a, store::Seq b);

}  // namespace omnigraph
