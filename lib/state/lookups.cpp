#include "lib/state/lookups.hpp"

#include <algorithm>

#include "lib/state/ancestry.hpp"

namespace omnigraph {

std::optional<store::Branch> look_up_branch(Reading& tx, std::string_view name) {
  return tx.find_live_branch(name);
}

std::optional<store::CommitRow> look_up_commit(Reading& tx, std::string_view id) {
  return tx.find_commit(id);
}

std::vector<store::Branch> all_branches(Reading& tx) {
  return tx.live_branches();
}

void visit_chain(Reading& tx, const store::CommitRow& head, const store::CommitVisitor& visit) {
  tx.scan_chain_backwards(tx.view_of(head), visit);
}

bool is_merge_base(Reading& tx, std::string_view id, store::Seq a, store::Seq b) {
  const auto commit = look_up_commit(tx, id);
  return commit && std::ranges::count(merge_bases(tx, a, b), commit->seq) > 0;
}

}  // namespace omnigraph
