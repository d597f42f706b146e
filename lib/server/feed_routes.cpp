#include <thread>

#include "lib/cursor/bookmark.hpp"
#include "lib/server/graph_routes.hpp"
#include "lib/value/watched_sink.hpp"
#include "omnigraph/error.hpp"
#include "omnigraph/feed.hpp"

namespace omnigraph {
namespace {

using Deadline = std::chrono::steady_clock::time_point;

constexpr std::uint64_t longest_wait_seconds = 60;
constexpr std::chrono::milliseconds long_poll_interval{25};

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

// Differs whenever a poll of the branch could answer differently.
std::string tip_of(Graph& graph, const std::string& name) {
  Reading tx{graph};
  const auto branch = tx.find_live_branch(name);
  return branch ? branch->lifetime + tx.commit_at(branch->head).id : "";
}

// False if the deadline, a stop or the client's leaving comes first. It holds no graph meanwhile,
// so that waiting polls cost little and replaced files can be let go.
bool await_new_tip(GraphCall& on, const std::string& branch, const std::string& seen,
                   Deadline deadline) {
  on.graph.reset();
  const auto place = on.long_polls.take();
  while (Deadline::clock::now() < deadline && !activity::stop_requested() &&
         !on.request.client_has_left()) {
    std::this_thread::sleep_for(long_poll_interval);
    if (auto graph = on.pool.borrow(); tip_of(*graph, branch) != seen) {
      on.graph = std::move(graph);
      return true;
    }
  }
  return false;
}

}  // namespace

Reply get_changes(GraphCall& on) {
  const std::uint64_t wait = on.query.take_count("wait").value_or(0);
  if (wait > longest_wait_seconds)
    throw Error{ErrorKind::bad_request, "query parameter 'wait' is 60 seconds at most"};
  PollRequest request{.scope = {on.query.take_branch(), on.query.take_filter()},
                      .start = take_start(on.query),
                      .paging = on.query.take_paging(),
                      .max_commits = on.query.take_count("max_commits")};
  on.query.finish();
  const std::string& branch = request.scope.branch;
  request.scope.filter.principal = on.access.principal_on(branch);
  on.require_granted_names(request.scope.filter);
  if (request.start.from == Start::From::after_commit && on.access.restricted() &&
      !on.resolve_granted(request.start.value, branch)) {
    throw not_on_branch(request.start.value, branch);
  }

  const Deadline deadline = Deadline::clock::now() + std::chrono::seconds{wait};
  while (true) {
    // Read first, so that a commit which lands during the poll ends the wait.
    const std::string tip = wait > 0 ? tip_of(*on.graph, branch) : "";
    PollResult result;
    bool empty = true;
    Reply page = page_reply({.many_blocks = true}, [&](ChangeSink& sink) {
      WatchedSink watched{sink, [&](const Block&) { empty = false; }};
      result = LocalSource{*on.graph}.poll(request, watched);
      return Trailer{result.next_page_token, result.cursor, result.caught_up};
    });
    if (!empty || wait == 0 || !await_new_tip(on, branch, tip, deadline)) return page;
    request.start = Start::at_cursor(result.cursor.value_or(""));
  }
}

Reply get_commit_changes(GraphCall& on) {
  CommitRequest request{.branch = on.query.take_branch(),
                        .filter = on.query.take_filter(),
                        .paging = on.query.take_paging(),
                        .page_token = on.query.take("page_token")};
  on.query.finish();
  request.paging.check();
  request.commit = on.visible_commit(on.commit, request.branch).id;
  on.require_granted_names(request.filter);
  return page_reply({}, [&](ChangeSink& sink) {
    return Trailer{LocalSource{*on.graph}.commit_changes(request, sink)};
  });
}

Reply post_baseline(GraphCall& on) {
  on.query.finish();
  Parameters body;
  body.add_body(on.request.body);
  Scope scope{body.take_branch(), body.take_scope_filter()};
  std::string at = body.take("at").value_or("HEAD");
  body.finish();
  scope.filter.principal = on.access.principal_on(scope.branch);
  if (!scope.filter.principal && on.access.restricted())
    at = on.visible_commit(at, scope.branch).id;
  on.require_granted_names(scope.filter);
  // The status goes out before the first line, so what can be refused is refused now.
  LocalSource{*on.graph}.check_snapshot_at(scope, at);
  Reply reply{.headers = {{"Content-Type", "application/x-ndjson; charset=utf-8"}}};
  reply.stream = [graph = on.graph, scope, at, place = on.baselines.take()](Output& out) {
    const Baseline baseline = LocalSource{*graph}.write_snapshot_at(scope, at, out);
    // What was read may be partly of each store.
    if (graph->store().replaced())
      throw Error{ErrorKind::internal, "the store was replaced during a baseline"};
    JsonOut json{out, JsonOut::Layout::compact};
    write_baseline(json.begin_object().key("baseline").begin_object(), baseline);
    json.end_object().end_object().end_line();
  };
  return reply;
}

}  // namespace omnigraph
