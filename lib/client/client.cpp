#include "lib/client/client.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "lib/client/omnigraph_adapter.hpp"
#include "lib/client/page_reader.hpp"
#include "lib/client/transport.hpp"
#include "lib/cursor/bookmark.hpp"
#include "lib/io/at_exit.hpp"
#include "lib/io/input.hpp"
#include "lib/state/commit_names.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/strings.hpp"
#include "lib/value/line_parser.hpp"
#include "lib/value/watched_sink.hpp"

namespace omnigraph {
namespace {

constexpr std::chrono::seconds longest_long_poll{20};

void add_each(QueryValues& query, const char* name, const std::set<std::string>& values) {
  for (const std::string& value : values) query.emplace_back(name, value);
}

void add_if_given(QueryValues& query, const char* name, const std::optional<std::string>& value) {
  if (value) query.emplace_back(name, *value);
}

// Not every server takes a branch on every route, and main needs no mention on any.
QueryValues on_branch(const std::string& branch, QueryValues query = {}) {
  if (branch != main_branch) query.emplace_back("branch", branch);
  return query;
}

// The filters that a cursor is bound to.
void add_scope_filter(QueryValues& query, const Filter& filter) {
  for (const Kind kind : filter.kinds) query.emplace_back("kind", name_of(kind));
  add_each(query, "type", filter.types);
  for (const Op op : filter.ops) query.emplace_back("op", name_of(op));
  add_each(query, "id", filter.ids);
  add_if_given(query, "where", filter.where);
  add_each(query, "property", filter.properties);
  add_each(query, "ignore", filter.ignored);
  add_if_given(query, "principal", filter.principal);
}

QueryValues page_query(QueryValues query, const Filter& filter, const Paging& paging) {
  add_scope_filter(query, filter);
  if (paging.limit != default_page_size) query.emplace_back("limit", std::to_string(paging.limit));
  if (filter.schema_changes != SchemaChanges::none) {
    query.emplace_back("schema_changes",
                       filter.schema_changes == SchemaChanges::all ? "all" : "evolving");
  }
  return query;
}

QueryValues::value_type start_parameter(const Start& start) {
  using From = Start::From;
  if (start.from >= From::cursor)
    return {start.from == From::cursor ? "cursor" : "page_token",
            std::string{trimmed(start.value)}};
  if (start.from == From::after_commit) return {"start", "after:" + start.value};
  return {"start", start.from == From::now ? "now" : "beginning"};
}

std::string commit_route(const std::string& name) {
  if (name.empty()) throw Error{ErrorKind::bad_request, "invalid commit name ''"};
  // Behind a proxy that decodes %2F, this end of a name would pass for the end of a route.
  return "/commits/" + percent_encoded(name) + (name.ends_with("/changes") ? "~0" : "");
}

Commit read_commit(const Json& commit) {
  const Json counts = commit.value("counts", Json::object());
  const auto count = [&](const char* op) { return counts.value(op, std::uint64_t{0}); };
  return {commit.at("graph_commit_id"),
          optional_string(commit, "graph_branch").value_or(std::string{main_branch}),
          commit.at("graph_manifest_version"),
          optional_string(commit, "parent_commit_id"),
          optional_string(commit, "merged_parent_commit_id"),
          optional_string(commit, "actor_id"),
          commit.at("created_at"),
          optional_string(commit, "message"),
          {count("insert"), count("update"), count("delete")},
          commit.value("changes_schema", false)};
}

Error no_progress() {
  return bad_reply("its pages make no progress");
}

/// Makes each call of a FeedSource as the requests of docs/http.md.
class RemoteSource final : public FeedSource {
 public:
  explicit RemoteSource(const ClientSettings& settings)
      : transport_{settings}, catalogs_{transport_}, adapter_{transport_, settings.values} {}

  PollResult poll(const PollRequest& request, ChangeSink& sink) override {
    request.paging.check();
    transport_.keep_waiting = request.keep_waiting;
    const AtExit stop_waiting{[this] { transport_.keep_waiting = nullptr; }};
    Trailer page;
    WatchedSink watched{sink, [&](const Block&) {
                          page_end_ = page.cursor.value_or(page.next_page_token.value_or(""));
                        }};
    PageReader reader{watched, catalogs_, {adapter_, adapter_.values()}};
    for (Start next = request.start;;) {
      const std::uint64_t begun = reader.blocks_begun();
      try {
        reader.read(fetch_feed_page(request, next, reader), PageReader::Shape::feed, page);
      } catch (const Error& error) {
        if (begun != reader.blocks_begun() || next.from != Start::From::cursor) throw;
        if (error.kind == ErrorKind::busy && activity::stop_requested())
          return {.cursor = next.value};
        // Whole blocks before an unreadable commit stand, as they do locally. So do those before a
        // schema that --where does not fit.
        const bool at_a_commit =
            error.kind == ErrorKind::gap || error.kind == ErrorKind::conflict ||
            (error.kind == ErrorKind::bad_request && request.scope.filter.where);
        if (begun == 0 || !at_a_commit) throw;
        return {.cursor = next.value, .stopped_by = error};
      }
      const bool enough = reader.blocks_begun() >= request.max_commits.value_or(UINT64_MAX);
      if (request.paging.one_page ||
          (page.cursor && (page.caught_up || enough || activity::stop_requested()))) {
        reader.close_block();
        return {page.cursor, page.next_page_token, page.caught_up};
      }
      const Start after = page.cursor
                              ? Start::at_cursor(*page.cursor)
                              : Start{Start::From::page_token, page.next_page_token.value_or("")};
      if (after.value == next.value) throw no_progress();
      next = after;
    }
  }

  std::optional<std::string> commit_changes(const CommitRequest& request,
                                            ChangeSink& sink) override {
    return read_block(commit_route(request.commit) + "/changes", on_branch(request.branch), request,
                      sink);
  }

  std::optional<std::string> diff_page(const DiffRequest& request, ChangeSink& sink) override {
    const auto [from, to, from_base] = RangeName::of(request.from, request.to);
    if (from_base && adapter_.are_branches(from, to))
      return read_block("/branches/diff", {{"source", to}, {"target", from}}, request, sink);
    const QueryValues ends =
        from_base ? QueryValues{{"from", request.from}} : QueryValues{{"from", from}, {"to", to}};
    return read_block("/diff", on_branch(request.branch, ends), request, sink);
  }

  Baseline write_snapshot_at(const Scope& scope, const std::string& commit, Output& out) override {
    Json body{{"branch", scope.branch}};
    std::string route = "/changes/baseline";
    QueryValues filters;
    add_scope_filter(filters, scope.filter);
    for (const auto& [name, value] : filters) {
      if (name == "principal")
        route += "?principal=" + percent_encoded(value);
      else if (name == "where")
        body[name] = value;
      else
        body[name].push_back(value);
    }
    if (commit != "HEAD") body["at"] = commit;
    const bool narrowed = commit != "HEAD" || scope.filter.narrows();

    // The last line is the terminal record, so a line is passed on only once another has begun.
    std::string last;
    activity::begin("receiving bytes");
    transport_.post(route, compact(body), [&](const HttpAnswer& answer, std::string_view bytes) {
      if (narrowed) OmnigraphAdapter::require_narrowed_baseline(answer);
      activity::advance(bytes.size());
      const std::size_t start = bytes.substr(0, bytes.size() - 1).rfind('\n') + 1;
      if (start > 0 || last.ends_with('\n'))
        out << std::exchange(last, {}) << bytes.substr(0, start);
      last += bytes.substr(start);
    });
    if (!trimmed(last).starts_with('{') || !parse_strictly(last).contains("baseline")) {
      throw Error{ErrorKind::internal, "the baseline was cut off before its terminal record",
                  "run the command again"};
    }
    return read_document(last, [](const Json& record) {
      return Baseline{record.at("baseline").at("snapshot_commit_id"),
                      record.at("baseline").at("resume_cursor")};
    });
  }

  // Only the last line says which commit this is, and so which schema reads it.
  Baseline snapshot_at(const Scope& scope, const std::string& commit, ChangeSink& sink) override {
    const File spool = File::scratch();
    Output out{spool};
    Baseline baseline = write_snapshot_at(scope, commit, out);
    out.flush();
    spool.rewind();
    const ServedCatalog served = adapter_.catalog_at(catalogs_, baseline.snapshot_commit_id);
    sink.begin_block({.cause = find_commit(baseline.snapshot_commit_id, std::string{main_branch}),
                      .snapshot = true,
                      .catalog = served.catalog,
                      .catalog_id = served.id});
    LineParser parser{*served.catalog};
    LineReader reader{spool};
    try {
      for (LineBlock block; reader.read(block);) {
        for (std::string_view line; block.next(line);) {
          const EntityLine* entity = parser.parse(line);
          if (entity == nullptr) continue;
          if (entity->id.empty()) throw BadInput{"an entity has no id"};
          sink.change({entity->type, Op::insert, entity->id, {}, entity->image});
        }
      }
    } catch (const BadInput& fault) {
      throw bad_reply(fmt::format("its baseline does not fit its schema: {}", fault.what()));
    }
    sink.end_block();
    return baseline;
  }

  void list_commits(const LogRequest& request,
                    const std::function<void(const Commit&)>& visit) override {
    // A server may page a list that nobody asked it to.
    for (LogRequest next = request;;) {
      const CommitPage page = fetch_commits(next);
      for (const Commit& commit : page.commits) visit(commit);
      if (!page.complete && next.page_token == request.page_token) warn_of_incomplete_list();
      if (next.limit) *next.limit -= page.commits.size();
      if (!page.next_page_token || next.limit == 0U) return;
      if (page.next_page_token == next.page_token) throw no_progress();
      next.page_token = page.next_page_token;
    }
  }

  CommitPage commit_page(const LogRequest& request) override {
    CommitPage page = fetch_commits(request);
    OmnigraphAdapter::require_narrowed_list(!page.head_commit_id.empty());
    return page;
  }

  Commit find_commit(const std::string& name, const std::string& branch) override {
    return read_document(transport_.get(commit_route(name), on_branch(branch)), read_commit);
  }

  std::string merge_base(const std::string& source, const std::string& target) override {
    return read_document(
        transport_.get("/branches/merge-base", {{"source", source}, {"target", target}}),
        [](const Json& served) { return served.at("base_commit_id").get<std::string>(); });
  }

  std::optional<std::string> cursor_after(const Scope& /*scope*/,
                                          const std::string& commit_id) override {
    return cursor_in_scope_of(page_end_, commit_id);
  }

 private:
  std::string fetch_feed_page(const PollRequest& request, const Start& start,
                              const PageReader& reader) {
    QueryValues query = page_query(on_branch(request.scope.branch, {start_parameter(start)}),
                                   request.scope.filter, request.paging);
    if (request.max_commits) {
      // The server counts the block that is open as one more.
      const std::uint64_t ended = reader.blocks_begun() - (reader.open_commit() ? 1 : 0);
      query.emplace_back("max_commits", std::to_string(*request.max_commits - ended));
    }
    const auto wait = std::chrono::ceil<std::chrono::seconds>(request.wait);
    if (reader.blocks_begun() == 0 && wait.count() > 0)
      query.emplace_back("wait", std::to_string(std::min(wait, longest_long_poll).count()));
    return adapter_.get_page("/changes", query, request.max_commits_is_optional);
  }

  /// The pages of a CommitRequest or a DiffRequest, whose commits `route` and `names` name.
  template <class Request>
  std::optional<std::string> read_block(std::string route, const QueryValues& names,
                                        const Request& request, ChangeSink& sink) {
    request.paging.check();
    const auto read_pages = [&](const Filter& filter, ChangeSink& to, RemoteValues values) {
      PageReader reader{to, catalogs_, {adapter_, values}};
      std::optional<std::string> token = request.page_token;
      do {
        QueryValues query = page_query(names, filter, request.paging);
        add_if_given(query, "page_token", token);
        Trailer page;
        reader.read(adapter_.get_page(route, query), PageReader::Shape::one_block, page);
        if (token && token == page.next_page_token) throw no_progress();
        token = page.next_page_token;
        // A name such as HEAD may move between pages. A diff's token keeps its ends by itself.
        if (reader.open_commit() && route.starts_with("/commits/"))
          route = commit_route(reader.open_commit().value_or("")) + "/changes";
      } while (token && !request.paging.one_page && !request.page_token);
      reader.close_block();
      return token;
    };
    return adapter_.read_narrowed(request.filter, sink, read_pages);
  }

  CommitPage fetch_commits(const LogRequest& request) {
    QueryValues query;
    add_if_given(query, "range", request.range);
    add_if_given(query, "since", request.since);
    add_if_given(query, "until", request.until);
    add_if_given(query, "actor", request.actor);
    add_each(query, "type", request.types);
    add_each(query, "id", request.ids);
    // Counts in the answer show that the server knows these filters.
    const bool counted = request.with_counts || !query.empty();
    if (counted) query.emplace_back("counts", "1");
    if (request.limit) query.emplace_back("limit", std::to_string(*request.limit));
    add_if_given(query, "page_token", request.page_token);

    const std::string answer = transport_.get("/commits", on_branch(request.branch, query));
    return read_document(answer, [&](const Json& list) {
      CommitPage page{.head_commit_id = optional_string(list, "head_commit_id").value_or(""),
                      .next_page_token = optional_string(list, "next_page_token"),
                      .complete = list.value("complete", true)};
      for (const Json& commit : list.at("commits")) {
        OmnigraphAdapter::require_narrowed_list((!counted || commit.contains("counts")) &&
                                                request.limit != page.commits.size());
        page.commits.push_back(read_commit(commit));
      }
      return page;
    });
  }

  Transport transport_;
  ServedCatalogs catalogs_;
  OmnigraphAdapter adapter_;
  std::string page_end_;  ///< The cursor or token of the page whose block a poll has just begun.
};

}  // namespace

std::unique_ptr<FeedSource> connect(const ClientSettings& settings) {
  return std::make_unique<RemoteSource>(settings);
}

}  // namespace omnigraph
