#include <tuple>

#include "lib/cursor/bookmark.hpp"
#include "lib/format/documents.hpp"
#include "lib/journal/document.hpp"
#include "lib/server/graph_routes.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/digest.hpp"
#include "omnigraph/write.hpp"

namespace omnigraph {
namespace {

constexpr std::uint64_t events_per_page = 1000;

Reply events_reply(GraphCall& on, bool live) {
  if (on.request.method == "POST") on.query.add_body(on.request.body);
  on.query.drop_if_empty("since");
  const JournalRequest request{
      .since = on.query.take_count("since").value_or(0),
      .limit = events_per_page,
      .live = live,
      .visible = [&](const JournalEvent& event) { return on.access.sees(event); },
      .stop_at_hole = true};
  on.query.finish();
  return json_reply([&](JsonOut& json) { write_journal(json, *on.graph, request); });
}

}  // namespace

Reply get_commits(GraphCall& on) {
  LogRequest request{.branch = on.query.take_branch(),
                     .range = on.query.take("range"),
                     .since = on.query.take("since"),
                     .actor = on.query.take("actor"),
                     .limit = on.query.take_count("limit"),
                     .with_counts = on.query.take_count("counts") > 0U,
                     .until = on.query.take("until"),
                     .types = on.query.take_set("type"),
                     .ids = on.query.take_set("id"),
                     .page_token = on.query.take("page_token")};
  on.query.finish();
  std::ignore = on.access.principal_on(request.branch);
  on.require_granted_names({.types = request.types});
  if (on.access.restricted())
    request.visible = [&](const Commit& commit) { return on.access.sees(*on.graph, commit); };
  // Only a page tells whether it is complete.
  if (!request.ids.empty() && !request.limit && !request.page_token) request.limit = UINT64_MAX;
  const bool paged = request.limit > 0U || request.page_token;
  bool ends_are_granted = true;
  if (request.range) {
    const RangeName range = RangeName::parse(*request.range);
    for (const std::string& side : {range.from, range.to}) {
      const auto commit = on.resolve_granted(side, request.branch);
      if (!commit) throw commit_not_found(side);
      ends_are_granted = ends_are_granted && on.on_granted_branch(commit->id);
    }
  }
  if (request.page_token) {
    const Bookmark mark = Bookmark::decode(*request.page_token, Bookmark::Use::list_page);
    for (const std::string& id : {mark.commit, mark.head, mark.rest}) {
      if (!id.empty()) on.require_granted_mark(id);
    }
  }
  LocalSource source{*on.graph};
  if (!paged) return json_reply([&](JsonOut& json) { write_commit_list(json, source, request); });
  CommitPage page = source.commit_page(request);
  // These two would reveal the ids of the range's ends, and `^2` can lead to a hidden branch.
  if (!ends_are_granted) {
    page.head_commit_id.clear();
    page.next_page_token.reset();
  }
  return json_reply([&](JsonOut& json) { write_commit_page(json, page, request.with_counts); });
}

Reply get_commit(GraphCall& on) {
  const std::string branch = on.query.take_branch();
  on.query.finish();
  return json_reply(
      [&](JsonOut& json) { write_commit(json, on.visible_commit(on.commit, branch)); });
}

Reply get_branches(GraphCall& on) {
  on.query.finish();
  std::vector<std::string> names = list_branches(*on.graph);
  std::erase_if(names, [&](const std::string& name) { return !on.access.sees_branch(name); });
  return json_reply([&](JsonOut& json) { json.field("branches", names); });
}

Reply get_schema(GraphCall& on) {
  on.query.finish();
  Reading tx{*on.graph};
  const auto catalog = tx.catalog(on.schema_in_force());
  return json_reply([&](JsonOut& json) { json.field("schema_source", catalog->source()); });
}

Reply get_catalog(GraphCall& on) {
  const auto id = on.query.take("commit");
  on.query.finish();
  Reading tx{*on.graph};
  const auto commit = id ? tx.find_commit(*id) : std::nullopt;
  // The feed shows a change of schema to every principal.
  const auto visible = [&](const store::CommitRow& row) {
    const bool of_schema = row.sets_catalog() || row.changes_schema;
    return of_schema ? on.on_granted_branch(row.id) : on.access.sees(*on.graph, row);
  };
  if (id && !(commit && visible(*commit))) throw commit_not_found(*id);
  const store::Seq set_by = commit ? commit->catalog : on.schema_in_force();
  const auto catalog = tx.catalog(set_by);
  return json_reply([&](JsonOut& json) {
    const auto bytes = [&](std::string_view key, const std::string& value) {
      json.field(key, base64_encode(value, Base64::standard_padded));
    };
    json.field("schema_source", catalog->source());
    bytes("lineages", encode_lineages(catalog->lineages()));
    bytes("retypings", encode_retypings(catalog->lineages()));
    json.field("catalog_commit_id", tx.catalog_id(set_by));
  });
}

Reply get_events(GraphCall& on) {
  return events_reply(on, false);
}

Reply get_live_events(GraphCall& on) {
  return events_reply(on, true);
}

}  // namespace omnigraph
