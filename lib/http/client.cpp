#include "lib/http/client.hpp"

#include <fmt/core.h>

#include <thread>
#include <utility>

#include "lib/http/page_reader.hpp"
#include "lib/http/transport.hpp"
#include "lib/io/input.hpp"
#include "lib/schema/plan.hpp"
#include "lib/text/digest.hpp"
#include "lib/text/json.hpp"
#include "lib/text/words.hpp"
#include "lib/value/line_parser.hpp"
#include "lib/value/value.hpp"
#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;
using From = Start::From;

QueryValues query_for(const Filter& filter, const Paging& paging) {
  QueryValues query;
  for (const Kind kind : filter.kinds) query.emplace_back("kind", name_of(kind));
  for (const std::string& type : filter.types) query.emplace_back("type", type);
  for (const Op op : filter.ops) query.emplace_back("op", name_of(op));
  if (filter.principal) query.emplace_back("principal", *filter.principal);
  if (paging.limit != default_page_size) query.emplace_back("limit", std::to_string(paging.limit));
  return query;
}

// Omnigraph's server takes a branch on few routes, and main needs no mention on any.
void add_branch(QueryValues& query, const std::string& branch) {
  if (branch != main_branch) query.emplace_back("branch", branch);
}

std::pair<std::string, std::string> start_value(const Start& start) {
  if (start.from >= From::cursor)
    return {start.from == From::cursor ? "cursor" : "page_token",
            std::string{trimmed(start.value)}};
  if (start.from == From::after_commit) return {"start", "after:" + start.value};
  return {"start", start.from == From::now ? "now" : "beginning"};
}

/// Reads a small answer with `read`, which may take its shape for granted.
template <class Read>
auto read_document(const std::string& text, Read read) {
  try {
    return read(Json::parse(text));
  } catch (const Json::exception&) {
    throw bad_reply("it is not the JSON that this route gives");
  }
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
          {count("insert"), count("update"), count("delete")}};
}

class RemoteSource final : public FeedSource {
 public:
  explicit RemoteSource(const ClientSettings& settings)
      : transport_{settings}, typed_{settings.values == Values::typed} {}

  PollResult poll(const PollRequest& request, ChangeSink& sink) override {
    request.paging.check();
    PageReader reader{sink, catalog_source()};
    const std::uint64_t most = request.max_commits.value_or(UINT64_MAX);
    for (Start next = request.start;;) {
      const std::uint64_t begun = reader.blocks_begun();
      Trailer page;
      try {
        page = reader.read_feed_page(
            fetch_page(request, next, most - begun + (reader.open_commit() ? 1 : 0), begun == 0));
      } catch (const Error& error) {
        // Whole blocks before an unreadable commit stand, as they do locally.
        const bool between_blocks =
            begun > 0 && begun == reader.blocks_begun() && next.from == From::cursor;
        if (!between_blocks || (error.kind != ErrorKind::gap && error.kind != ErrorKind::conflict))
          throw;
        return {.cursor = next.value, .stopped_by = error};
      }
      const bool done = page.cursor && (page.caught_up || reader.blocks_begun() >= most ||
                                        activity::stop_requested());
      if (done || request.paging.one_page) {
        reader.close_block();
        if (reader.blocks_begun() == 0 && request.wait > 0ms && unsupported_.contains("wait"))
          std::this_thread::sleep_for(250ms);
        return {page.cursor, page.next_page_token, page.caught_up};
      }
      const Start after = page.cursor ? Start::at_cursor(*page.cursor)
                                      : Start{From::page_token, page.next_page_token.value_or("")};
      if (after.value == next.value) throw bad_reply("its pages make no progress");
      next = after;
    }
  }

  std::optional<std::string> commit_changes(const CommitRequest& request,
                                            ChangeSink& sink) override {
    request.paging.check();
    PageReader reader{sink, catalog_source()};
    std::optional<std::string> token = request.page_token;
    do {
      QueryValues query = query_for(request.filter, request.paging);
      add_branch(query, request.branch);
      if (token) query.emplace_back("page_token", *token);
      // A name such as HEAD may move between pages.
      const std::string route =
          commit_route(reader.open_commit().value_or(request.commit)) + "/changes";
      const auto next = reader.read_commit_page(transport_.get(route, query)).next_page_token;
      if (next && next == token) throw bad_reply("its pages make no progress");
      token = next;
    } while (token && !request.paging.one_page && !request.page_token);
    reader.close_block();
    return token;
  }

  Baseline write_snapshot(const Scope& scope, Output& out) override {
    Json body{{"branch", scope.branch}};
    std::string route = "/changes/baseline";
    for (const auto& [name, value] : query_for(scope.filter, {})) {
      if (name == "principal")
        route += "?principal=" + percent_encoded(value);
      else
        body[name].push_back(value);
    }
    // The last line is the terminal record, so a line is passed on only once another has begun.
    std::string last;
    activity::begin("receiving bytes");
    transport_.post(route, compact(body), [&](std::string_view bytes) {
      if (bytes.empty()) return;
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
  Baseline snapshot(const Scope& scope, ChangeSink& sink) override {
    const File spool = File::scratch();
    Output out{spool};
    Baseline baseline = write_snapshot(scope, out);
    out.flush();
    spool.rewind();
    const auto catalog = catalog_at(baseline.snapshot_commit_id).catalog;
    sink.begin_block({.cause = find_commit(baseline.snapshot_commit_id, std::string{main_branch}),
                      .snapshot = true,
                      .catalog = catalog});
    LineParser parser{*catalog};
    LineReader reader{spool};
    try {
      for (LineBlock block; reader.read(block);) {
        for (std::string_view line; block.next(line);) {
          const EntityLine* entity = parser.parse(line);
          if (entity != nullptr && entity->id.empty()) throw BadInput{"an entity has no id"};
          if (entity != nullptr)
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
    QueryValues query;
    add_branch(query, request.branch);
    for (const auto& [name, value] :
         {std::pair{"range", request.range}, {"since", request.since}, {"actor", request.actor}}) {
      if (value) query.emplace_back(name, *value);
    }
    if (request.limit) query.emplace_back("limit", std::to_string(*request.limit));
    // Counts in the answer also show that the server has applied our other parameters.
    const bool extended =
        request.with_counts || request.range || request.since || request.actor || request.limit;
    if (extended) query.emplace_back("counts", "1");
    const auto commits = read_document(transport_.get("/commits", query), [&](const Json& list) {
      std::vector<Commit> all;
      for (const Json& commit : list.at("commits")) {
        if (extended && !commit.contains("counts")) {
          throw Error{ErrorKind::bad_request,
                      "this server does not offer filters or counts on its list of commits",
                      "leave out every flag but --branch"};
        }
        all.push_back(read_commit(commit));
      }
      return all;
    });
    for (const Commit& commit : commits) visit(commit);
  }

  Commit find_commit(const std::string& name, const std::string& branch) override {
    QueryValues query;
    add_branch(query, branch);
    return read_document(transport_.get(commit_route(name), query), read_commit);
  }

  std::shared_ptr<const Catalog> catalog() override { return catalog_at("").catalog; }

 private:
  static std::string commit_route(const std::string& name) {
    if (name.empty()) throw Error{ErrorKind::bad_request, "invalid commit name ''"};
    return "/commits/" + percent_encoded(name);
  }

  PageReader::CatalogSource catalog_source() {
    if (!typed_) return {};
    return [this](const std::string& commit_id) { return catalog_at(commit_id); };
  }

  // Asks again without a parameter that this server does not know and the request can do without.
  std::string fetch_page(const PollRequest& request, const Start& start, std::uint64_t commits_left,
                         bool may_wait) {
    while (true) {
      QueryValues query = query_for(request.scope.filter, request.paging);
      add_branch(query, request.scope.branch);
      query.push_back(start_value(start));
      const std::size_t essential = query.size();
      if (request.max_commits &&
          !(request.max_commits_is_a_wish && unsupported_.contains("max_commits"))) {
        query.emplace_back("max_commits", std::to_string(commits_left));
      }
      if (may_wait && request.wait > 0ms && !unsupported_.contains("wait")) {
        query.emplace_back(
            "wait", std::to_string(std::chrono::ceil<std::chrono::seconds>(
                                       std::min<std::chrono::milliseconds>(request.wait, 20s))
                                       .count()));
      }
      try {
        return transport_.get("/changes", query);
      } catch (const Error& error) {
        const auto refused = std::find_if(
            query.begin() + static_cast<std::ptrdiff_t>(essential), query.end(),
            [&](const auto& value) {
              return error.what() == fmt::format("unknown query parameter '{}'", value.first);
            });
        if (refused == query.end() || !unsupported_.insert(refused->first).second) throw;
      }
    }
  }

  ServedCatalog catalog_at(const std::string& commit_id) {
    if (!unsupported_.contains("catalog")) {
      try {
        const QueryValues query =
            commit_id.empty() ? QueryValues{} : QueryValues{{"commit", commit_id}};
        return read_document(transport_.get("/catalog", query), [](const Json& served) {
          const auto lineages =
              base64_decode(served.at("lineages").get<std::string>(), Base64::standard_padded);
          return ServedCatalog{std::make_shared<Catalog>(served.at("schema_source"),
                                                         decode_lineages(lineages.value_or(""))),
                               true};
        });
      } catch (const Error& error) {
        if (error.kind != ErrorKind::not_found ||
            std::string_view{error.what()}.starts_with("commit "))
          throw;
        unsupported_.insert("catalog");
      }
    }
    // Omnigraph's server shows its newest schema only, and no type ids: names stand in for those.
    const auto source = read_document(transport_.get("/schema"), [](const Json& served) {
      return served.at("schema_source").get<std::string>();
    });
    std::vector<Lineage> lineages = plan_schema(Catalog{}, source, "the served schema").lineages;
    for (Lineage& lineage : lineages)
      lineage.id = fmt::format("{}-{}", name_of(lineage.kind), lineage.names.back());
    return {std::make_shared<Catalog>(source, std::move(lineages)), false};
  }

  Transport transport_;
  bool typed_;
  std::set<std::string> unsupported_;  ///< What this server has turned out not to offer.
};

}  // namespace

std::unique_ptr<FeedSource> connect(const ClientSettings& settings) {
  return std::make_unique<RemoteSource>(settings);
}

}  // namespace omnigraph
