#include <algorithm>
#include <tuple>
#include <utility>

#include "lib/cursor/bookmark.hpp"
#include "lib/server/graph_routes.hpp"
#include "lib/state/ancestry.hpp"
#include "lib/state/commit_names.hpp"

namespace omnigraph {
namespace {

/// The last parameters of a route, `source` and `target`. Throws unless both may be read whole.
std::pair<std::string, std::string> take_granted_branches(GraphCall& on) {
  const std::string source = on.query.take_required("source");
  const std::string target = on.query.take_branch("target");
  on.query.finish();
  on.access = on.access.to_whole_graphs();
  for (const std::string& name : {source, target}) std::ignore = on.access.principal_on(name);
  Reading tx{*on.graph};
  for (const std::string& name : {source, target}) std::ignore = branch_named(tx, name);
  return {source, target};
}

DiffRequest take_diff_request(Parameters& query) {
  return {.filter = query.take_filter(),
          .paging = query.take_paging(),
          .page_token = query.take("page_token")};
}

Reply granted_diff(GraphCall& on, const DiffRequest& request) {
  // One view for the check and the diff, so that no name moves between them.
  Reading tx{*on.graph};
  const RangeName sides = RangeName::of(request.from, request.to);
  if (on.access.restricted()) {
    const auto visible = [&](const std::string& name) {
      return resolve_commit(tx, on.visible_commit(name, request.branch).id, main_branch).seq;
    };
    const store::Seq from = visible(sides.from);
    const store::Seq to = visible(sides.to);
    if (request.page_token) {
      const Bookmark mark = Bookmark::decode(*request.page_token, Bookmark::Use::diff_page);
      on.require_granted_mark(mark.head);
      // A merge base may be on a branch that is hidden, and is still part of both sides' past.
      const auto is_marked = [&](store::Seq base) { return tx.commit_at(base).id == mark.commit; };
      if (!sides.from_base || std::ranges::none_of(merge_bases(tx, from, to), is_marked))
        on.require_granted_mark(mark.commit);
    }
  }
  on.require_granted_names(request.filter);
  return page_reply({.from_base = sides.from_base}, [&](ChangeSink& sink) {
    return Trailer{LocalSource{*on.graph}.diff_page(request, sink)};
  });
}

}  // namespace

Reply get_diff(GraphCall& on) {
  DiffRequest request = take_diff_request(on.query);
  request.from = on.query.take_required("from");
  request.to = on.query.take("to");
  request.branch = on.query.take_branch();
  on.query.finish();
  on.access = on.access.to_whole_graphs();
  return granted_diff(on, request);
}

Reply get_branch_diff(GraphCall& on) {
  DiffRequest request = take_diff_request(on.query);
  const auto [source, target] = take_granted_branches(on);
  request.from = target + "..." + source;
  return granted_diff(on, request);
}

Reply get_merge_base(GraphCall& on) {
  const auto [source, target] = take_granted_branches(on);
  const std::string base = LocalSource{*on.graph}.merge_base(source, target);
  return json_reply([&](JsonOut& json) { json.field("base_commit_id", base); });
}

}  // namespace omnigraph
