#include "lib/cursor/bookmark.hpp"
#include "lib/history/select.hpp"
#include "lib/state/authorship.hpp"
#include "lib/state/boundary.hpp"
#include "omnigraph/consume.hpp"

namespace omnigraph {
namespace {

// Why a Consumer with this filter stops at a commit that changes the schema; empty if it does not.
// `at_head` is the filter as the branch's head resolves it.
std::string reason_to_stop(Reading& tx, const store::CommitRow& commit, const Filter& filter,
                           const FilterLookup& at_head) {
  const auto after = tx.catalog(commit.catalog);
  const FilterLookup lookup = at_head.refusal ? look_up(filter, *after) : at_head;
  if (lookup.refusal) return "filter_misfit";
  if (boundary_at(tx, commit, filter)) return "schema_boundary";
  const bool renames =
      !lookup.selection.renames(*tx.catalog(commit.parent_catalog), *after).empty();
  return renames && filter.schema_changes != SchemaChanges::all ? "type_renamed" : "";
}

}  // namespace

Lag lag_of(Graph& graph, const std::string& cursor, const Filter& filter) {
  Reading tx{graph};
  const CursorPlace place = locate_cursor(tx, cursor);
  Lag lag{place.branch.name, place.commit.id};
  lag.has_principal = place.mark.principal != 0;
  const FilterLookup at_head =
      look_up_on_branch(tx, filter, tx.commit_at(place.branch.head).catalog);
  Filter following_all = filter;
  following_all.schema_changes = SchemaChanges::all;
  tx.scan_chain(place.view, place.commit.seq, [&](const store::CommitRow& commit) {
    if (lag.has_principal && !commit.changes_schema && place.mark.hides(author_of(tx, commit)))
      return true;
    if (lag.commits_behind++ == 0) lag.oldest_unread_at = commit.created_at;
    if (lag.gap_commit_id) return true;
    if (commit.reclaimed()) {
      lag.gap_commit_id = commit.id;
      lag.resume_commit_id = resume_point(tx, place.view, commit).id;
    } else if (commit.changes_schema && !lag.blocked_commit_id) {
      lag.blocked_reason = reason_to_stop(tx, commit, filter, at_head);
      if (lag.blocked_reason.empty()) return true;
      lag.blocked_commit_id = commit.id;
      lag.steps_would_pass = reason_to_stop(tx, commit, following_all, at_head).empty();
    }
    return true;
  });
  return lag;
}

}  // namespace omnigraph
