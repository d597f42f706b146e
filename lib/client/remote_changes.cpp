#include <algorithm>
#include <thread>
#include <utility>

#include "lib/client/page_reader.hpp"
#include "lib/client/read_document.hpp"
#include "lib/client/remote_source.hpp"
#include "lib/filter/narrowing.hpp"
#include "lib/history/select.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/watched_sink.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

std::pair<std::string, std::string> start_value(const Start& start) {
  using From = Start::From;
  if (start.from >= From::cursor)
    return {start.from == From::cursor ? "cursor" : "page_token",
            std::string{trimmed(start.value)}};
  if (start.from == From::after_commit) return {"start", "after:" + start.value};
  return {"start", start.from == From::now ? "now" : "beginning"};
}

}  // namespace

// A server that carries no steps still stops at every boundary, and a typed reader follows any
// other change through each block's catalog.
void RemoteSource::add_schema_changes(const Filter& filter, QueryValues& query,
                                      QueryValues& optional) const {
  if (filter.schema_changes == SchemaChanges::none) return;
  const bool all = filter.schema_changes == SchemaChanges::all;
  (all && values_ == Values::as_sent ? query : optional)
      .emplace_back("schema_changes", all ? "all" : "evolving");
}

std::string RemoteSource::fetch_feed_page(const PollRequest& request, const Start& start,
                                          std::uint64_t commits_left, bool may_wait) {
  QueryValues query = query_for(request.scope.filter, request.paging);
  QueryValues optional;
  add_branch(query, request.scope.branch);
  query.push_back(start_value(start));
  add_schema_changes(request.scope.filter, query, optional);
  if (request.max_commits) {
    (request.max_commits_is_optional ? optional : query)
        .emplace_back("max_commits", std::to_string(commits_left));
  }
  const auto held =
      may_wait ? std::min(std::chrono::ceil<std::chrono::seconds>(request.wait), 20s) : 0s;
  if (held > 0s) optional.emplace_back("wait", std::to_string(held.count()));
  return transport_.get("/changes", query, optional, held);
}

PollResult RemoteSource::poll(const PollRequest& request, ChangeSink& sink) {
  request.paging.check();
  const Transport::Patience patience{transport_, request.keep_waiting};
  PageReader reader{sink, catalogs_, values_};
  const std::uint64_t most = request.max_commits.value_or(UINT64_MAX);
  for (Start next = request.start;;) {
    const std::uint64_t begun = reader.blocks_begun();
    Trailer page;
    try {
      page = reader.read_feed_page(fetch_feed_page(
          request, next, most - begun + (reader.open_commit() ? 1 : 0), begun == 0));
    } catch (const Error& error) {
      if (begun != reader.blocks_begun() || next.from != Start::From::cursor) throw;
      if (error.kind == ErrorKind::busy && activity::stop_requested())
        return {.cursor = next.value};
      // Whole blocks before an unreadable commit stand, as they do locally.
      const bool at_a_commit = error.kind == ErrorKind::gap || error.kind == ErrorKind::conflict ||
                               may_fit_another_schema(request.scope.filter, error);
      if (begun == 0 || !at_a_commit) throw;
      return {.cursor = next.value, .stopped_by = error};
    }
    if (reader.saw_empty_block()) transport_.adapter().warn_of_missing_steps(request.scope.filter);
    const bool done = page.cursor && (page.caught_up || reader.blocks_begun() >= most ||
                                      activity::stop_requested());
    if (done || request.paging.one_page) {
      reader.close_block();
      if (reader.blocks_begun() == 0 && request.wait > 0ms && transport_.adapter().lacks("wait"))
        std::this_thread::sleep_for(250ms);
      return {page.cursor, page.next_page_token, page.caught_up};
    }
    const Start after = page.cursor
                            ? Start::at_cursor(*page.cursor)
                            : Start{Start::From::page_token, page.next_page_token.value_or("")};
    if (after.value == next.value) throw bad_reply("its pages make no progress");
    next = after;
  }
}

std::optional<std::string> RemoteSource::read_block(BlockQuery block, ChangeSink& sink,
                                                    Values values) {
  block.paging.check();
  const bool one_page = block.paging.one_page || block.token;
  PageReader reader{sink, catalogs_, values};
  do {
    QueryValues query = query_for(block.filter, block.paging);
    QueryValues optional;
    query.insert(query.end(), block.query.begin(), block.query.end());
    add_schema_changes(block.filter, query, optional);
    if (block.token) query.emplace_back("page_token", *block.token);
    const auto next =
        reader.read_block_page(transport_.get(block.route, query, optional, 0s)).next_page_token;
    if (next && next == block.token) throw bad_reply("its pages make no progress");
    block.token = next;
    // A name such as HEAD may move between pages. A diff's token keeps its ends by itself.
    if (reader.open_commit() && block.route.starts_with("/commits/"))
      block.route = commit_route(reader.open_commit().value_or("")) + "/changes";
  } while (block.token && !one_page);
  reader.close_block();
  if (reader.saw_empty_block()) transport_.adapter().warn_of_missing_steps(block.filter);
  return block.token;
}

// No cursor is bound to the filters of one block, so those that a server lacks can apply here.
std::optional<std::string> RemoteSource::read_narrowed_block(BlockQuery block, ChangeSink& sink) {
  try {
    return read_block(block, sink, values_);
  } catch (const NotOffered& refusal) {
    const std::string& name = refusal.parameter;
    if (name != "where" && name != "property" && name != "ignore") throw;
  }
  const auto names = catalog();
  WatchedSink narrowed{sink, {}, narrowing(block.filter, *names)};
  block.filter.where.reset();
  block.filter.properties.clear();
  block.filter.ignored.clear();
  return read_block(std::move(block), narrowed, Values::typed);
}

std::optional<std::string> RemoteSource::commit_changes(const CommitRequest& request,
                                                        ChangeSink& sink) {
  BlockQuery block{commit_route(request.commit) + "/changes",
                   {},
                   request.filter,
                   request.paging,
                   request.page_token};
  add_branch(block.query, request.branch);
  return read_narrowed_block(std::move(block), sink);
}

std::optional<std::string> RemoteSource::diff_page(const DiffRequest& request, ChangeSink& sink) {
  const RangeName sides = RangeName::of(request.from, request.to);
  const auto joins_branches = [&] {
    return read_document(transport_.get("/branches"), [&](const Json& served) {
      const auto names = served.at("branches").get<std::set<std::string>>();
      return names.contains(sides.from) && names.contains(sides.to);
    });
  };
  BlockQuery block{"/diff", {}, request.filter, request.paging, request.page_token};
  // Omnigraph's server knows merge bases between branches only.
  if (sides.from_base && joins_branches()) {
    block.route = "/branches/diff";
    block.query = {{"source", sides.to}, {"target", sides.from}};
  } else {
    block.query = sides.from_base ? QueryValues{{"from", request.from}}
                                  : QueryValues{{"from", sides.from}, {"to", sides.to}};
    add_branch(block.query, request.branch);
  }
  return read_narrowed_block(std::move(block), sink);
}

}  // namespace omnigraph
