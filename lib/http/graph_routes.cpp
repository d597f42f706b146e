#include "lib/http/graph_routes.hpp"

#include <algorithm>
#include <map>
#include <tuple>

#include "lib/feed/bookmark.hpp"
#include "lib/format/documents.hpp"
#include "lib/format/writer.hpp"
#include "lib/history/names.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/words.hpp"
#include "lib/write/branches.hpp"
#include "store/base/activity.hpp"
#include "store/store.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr std::uint64_t longest_wait_seconds = 60;
constexpr std::uint64_t events_per_page = 1000;

Reply page_reply(bool many_blocks, const std::function<Trailer(ChangeSink&)>& read) {
  Reply reply;
  Output out{reply.body};
  const auto writer =
      make_writer(out, {.format = Format::json, .many_blocks = many_blocks, .compact = true});
  writer->finish(read(*writer));
  out.flush();
  return reply;
}

// For a restricted actor, a name that starts from what is not granted is like one that does not
// exist, in every way that a name can fail.
std::optional<Commit> resolve_granted(GraphCall& on, const std::string& name,
                                      const std::string& branch) {
  LocalSource source{*on.graph};
  if (!on.access.restricted()) return source.find_commit(name, branch);
  try {
    const std::string base = CommitName::parse(name).base;
    const std::string base_branch = base == "HEAD" ? branch : base;
    Commit start = source.find_commit(base, branch);
    start.actor.reset();
    const bool hidden_branch =
        store::find_live_branch(on.graph->db(), base_branch) && !on.access.sees_branch(base_branch);
    if (!hidden_branch && on.access.sees(*on.graph, start)) return source.find_commit(name, branch);
  } catch (const Error& error) {
    if (error.kind == ErrorKind::internal || error.kind == ErrorKind::busy) throw;
  }
  return std::nullopt;
}

Commit visible_commit(GraphCall& on, const std::string& branch) {
  const auto commit = resolve_granted(on, on.commit, branch);
  if (!commit || !on.access.sees(*on.graph, *commit)) throw commit_not_found(on.commit);
  return *commit;
}

Reply get_commits(GraphCall& on) {
  const LogRequest request{
      .branch = on.query.take_branch(),
      .range = on.query.take("range"),
      .since = on.query.take("since"),
      .actor = on.query.take("actor"),
      .limit = on.query.take_count("limit"),
      .with_counts = on.query.take_count("counts") > 0U,
      .visible = [&](const Commit& commit) { return on.access.sees(*on.graph, commit); }};
  on.query.finish();
  std::ignore = on.access.principal_on(request.branch);
  if (request.range) {
    const RangeName range = RangeName::parse(*request.range);
    for (const std::string& side : {range.from, range.to}) {
      if (!resolve_granted(on, side, request.branch)) throw commit_not_found(side);
    }
  }
  return json_reply([&](JsonOut& json) {
    json.begin_object().key("commits").begin_array();
    LocalSource{*on.graph}.list_commits(
        request, [&](const Commit& commit) { write_commit(json, commit, request.with_counts); });
    json.end_array().end_object();
  });
}

Reply get_commit(GraphCall& on) {
  const std::string branch = on.query.take_branch();
  on.query.finish();
  return json_reply([&](JsonOut& json) { write_commit(json, visible_commit(on, branch)); });
}

Reply get_commit_changes(GraphCall& on) {
  CommitRequest request{.branch = on.query.take_branch(),
                        .filter = on.query.take_filter(),
                        .paging = {on.query.take_count("limit").value_or(default_page_size), true},
                        .page_token = on.query.take("page_token")};
  on.query.finish();
  request.paging.check();
  request.commit = visible_commit(on, request.branch).id;
  return page_reply(false, [&](ChangeSink& sink) {
    return Trailer{LocalSource{*on.graph}.commit_changes(request, sink)};
  });
}

Start take_start(Parameters& query) {
  const auto start = query.take("start");
  const auto cursor = query.take("cursor");
  const auto token = query.take("page_token");
  if ((start && cursor) || (start && token) || (cursor && token)) {
    throw Error{ErrorKind::bad_request, "give at most one of cursor, start and page_token"};
  }
  if (token) return {Start::From::page_token, *token};
  return cursor ? Start::at_cursor(*cursor) : Start::parse(start.value_or("now"));
}

Reply get_changes(GraphCall& on) {
  const std::uint64_t wait = on.query.take_count("wait").value_or(0);
  if (wait > longest_wait_seconds)
    throw Error{ErrorKind::bad_request, "query parameter 'wait' is 60 seconds at most"};
  PollRequest request{.scope = {on.query.take_branch(), on.query.take_filter()},
                      .start = take_start(on.query),
                      .paging = {on.query.take_count("limit").value_or(default_page_size), true},
                      .max_commits = on.query.take_count("max_commits"),
                      .wait = std::chrono::seconds{wait}};
  on.query.finish();
  request.scope.filter.principal = on.access.principal_on(request.scope.branch);
  if (request.start.from == Start::From::after_commit && on.access.restricted() &&
      !resolve_granted(on, request.start.value, request.scope.branch)) {
    throw not_on_branch(request.start.value, request.scope.branch);
  }
  // Only a poll that really waits takes one of the places.
  std::shared_ptr<void> place;
  request.keep_waiting = [&] {
    if (place.use_count() == 0) place = on.long_polls.take();
    return !on.call.client_has_left();
  };
  return page_reply(true, [&](ChangeSink& sink) {
    const PollResult result = LocalSource{*on.graph}.poll(request, sink);
    return Trailer{result.next_page_token, result.cursor, result.caught_up};
  });
}

Reply post_baseline(GraphCall& on) {
  on.query.finish();
  Parameters body = Parameters::from_body(on.call.body);
  Scope scope{body.take_branch(), body.take_filter()};
  body.finish();
  scope.filter.principal = on.access.principal_on(scope.branch);
  // The status goes out before the first line, so what can be refused is refused now.
  LocalSource{*on.graph}.check_snapshot(scope);
  return {.stream = [graph = on.graph, scope, place = on.baselines.take()](Output& out) {
    try {
      const Baseline baseline = LocalSource{*graph}.write_snapshot(scope, out);
      JsonOut json{out, JsonOut::Layout::compact};
      write_baseline(json.begin_object().key("baseline"), baseline);
      json.end_object().end_line();
      out.flush();
      return true;
    } catch (const ClosedPipe&) {
      return false;
    } catch (const std::exception&) {
      std::ignore = failure();
      return false;
    }
  }};
}

Reply get_branches(GraphCall& on) {
  on.query.finish();
  std::vector<std::string> names = list_branches(*on.graph);
  std::erase_if(names, [&](const std::string& name) { return !on.access.sees_branch(name); });
  return json_reply([&](JsonOut& json) { write_branches(json, names); });
}

Reply get_schema(GraphCall& on) {
  on.query.finish();
  return json_reply([&](JsonOut& json) { write_schema(json, *on.graph->catalog()); });
}

Reply get_catalog(GraphCall& on) {
  const auto id = on.query.take("commit");
  on.query.finish();
  auto commit = id ? store::find_commit(on.graph->db(), *id) : std::nullopt;
  // The feed shows a change of schema to every principal.
  if (commit && commit->sets_catalog()) commit->actor.reset();
  if (id && !(commit && on.access.sees(*on.graph, *commit))) throw commit_not_found(*id);
  const auto catalog = commit ? on.graph->catalog(commit->catalog) : on.graph->catalog();
  return json_reply([&](JsonOut& json) {
    json.begin_object().field("schema_source", catalog->source());
    json.field("lineages",
               base64_encode(encode_lineages(catalog->lineages()), Base64::standard_padded))
        .end_object();
  });
}

template <bool Live>
Reply get_events(GraphCall& on) {
  const JournalRequest request{on.query.take_count("since").value_or(0), events_per_page, Live,
                               [&](const JournalEvent& event) { return on.access.sees(event); }};
  on.query.finish();
  return json_reply([&](JsonOut& json) { write_journal(json, *on.graph, request); });
}

}  // namespace

Reply json_reply(const std::function<void(JsonOut&)>& write) {
  Reply reply;
  Output out{reply.body};
  JsonOut json{out, JsonOut::Layout::compact};
  write(json);
  out.flush();
  return reply;
}

std::optional<GraphRoute> match_graph_route(std::string_view path) {
  static const std::map<std::string_view, GraphRoute> fixed{
      {"/commits", {get_commits}},
      {"/branches", {get_branches}},
      {"/schema", {get_schema}},
      {"/catalog", {get_catalog}},
      {"/changes", {get_changes}},
      {"/changes/baseline", {post_baseline, Action::export_graph}},
      {"/v1/fak/changes", {get_events<true>}},
      {"/v1/fak/events", {get_events<false>}}};
  if (const auto found = fixed.find(path); found != fixed.end()) return found->second;
  constexpr std::string_view commits = "/commits/";
  if (!path.starts_with(commits)) return std::nullopt;
  path.remove_prefix(commits.size());
  const std::string_view name = path.substr(0, path.find('/'));
  const std::string_view rest = path.substr(name.size());
  if (name.empty() || (!rest.empty() && rest != "/changes")) return std::nullopt;
  return GraphRoute{rest.empty() ? get_commit : get_commit_changes, Action::read,
                    percent_decoded(name)};
}

}  // namespace omnigraph
