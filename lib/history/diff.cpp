#include "lib/cursor/bookmark.hpp"
#include "lib/cursor/paging.hpp"
#include "lib/history/net_change.hpp"
#include "lib/history/select.hpp"
#include "lib/state/ancestry.hpp"
#include "lib/state/boundary.hpp"
#include "lib/state/commit_names.hpp"
#include "omnigraph/history.hpp"

namespace omnigraph {
namespace {

store::CommitRow base_of(Reading& tx, store::Seq a, store::Seq b) {
  return tx.commit_at(merge_bases(tx, a, b).at(0));
}

std::string sides_of(const DiffRequest& request) {
  const auto [from, to, from_base] = RangeName::of(request.from, request.to);
  return from + (from_base ? "..." : "..") + to;
}

Range range_of(Reading& tx, const DiffRequest& request) {
  Range range = !request.to && is_range(request.from)
                    ? resolve_range(tx, request.from, request.branch)
                    : Range{resolve_commit(tx, request.from, request.branch),
                            resolve_commit(tx, request.to.value_or("HEAD"), request.branch)};
  if (range.from_base) range.from = base_of(tx, range.from.seq, range.to.seq);
  return range;
}

}  // namespace

void diff(Graph& graph, const DiffRequest& request, ChangeSink& sink) {
  diff_page(graph, {request.from, request.to, request.branch, request.filter}, sink);
}

std::optional<std::string> diff_page(Graph& graph, const DiffRequest& request, ChangeSink& sink) {
  request.paging.check();
  Reading tx{graph};
  // The names of the sides take the place of a branch.
  Bookmark mark = Bookmark::bound_to(Bookmark::Use::diff_page, tx.identity(), request.filter,
                                     {.name = sides_of(request)});
  Range range;
  if (request.page_token) {
    const Bookmark given = Bookmark::decode(*request.page_token, mark.use);
    if (given.graph == mark.graph && given.branch != mark.branch)
      throw rejected("the page token belongs to another diff",
                     "name the two sides as for its first page");
    given.require_scope_of(mark);
    range = {marked_commit(tx, given.commit), marked_commit(tx, given.head), given.ordinal != 0};
    mark.rest = given.rest;
  } else {
    range = range_of(tx, request);
  }
  const Selection selection =
      select(tx, request.filter, std::max(range.from.catalog, range.to.catalog));
  require_state(range.from,
                range.from_base ? store::Retention::merge_base : store::Retention::state);
  require_state(range.to);
  require_no_boundary(tx, range.from, range.to, request.filter);
  const PageBudget budget{{request.paging.limit, request.paging.one_page || request.page_token}};
  const auto next = diff_states(tx, range.from, range.to, selection, sink, budget, mark.rest);
  if (!next) return std::nullopt;
  mark.commit = range.from.id;
  mark.head = range.to.id;
  mark.ordinal = range.from_base ? 1 : 0;
  mark.rest = *next;
  return mark.encode();
}

std::string merge_base(Graph& graph, const std::string& source, const std::string& target) {
  Reading tx{graph};
  return base_of(tx, branch_named(tx, target).head, branch_named(tx, source).head).id;
}

}  // namespace omnigraph
