#include "lib/client/client.hpp"

#include "lib/client/read_document.hpp"
#include "lib/client/remote_source.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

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

void add_each(QueryValues& query, const char* name, const std::set<std::string>& values) {
  for (const std::string& value : values) query.emplace_back(name, value);
}

void add_if_given(QueryValues& query, const char* name, const std::optional<std::string>& value) {
  if (value) query.emplace_back(name, *value);
}

}  // namespace

QueryValues RemoteSource::query_for(const Filter& filter, const Paging& paging) {
  QueryValues query;
  for (const Kind kind : filter.kinds) query.emplace_back("kind", name_of(kind));
  add_each(query, "type", filter.types);
  for (const Op op : filter.ops) query.emplace_back("op", name_of(op));
  add_each(query, "id", filter.ids);
  add_if_given(query, "where", filter.where);
  add_each(query, "property", filter.properties);
  add_each(query, "ignore", filter.ignored);
  add_if_given(query, "principal", filter.principal);
  if (paging.limit != default_page_size) query.emplace_back("limit", std::to_string(paging.limit));
  return query;
}

// Omnigraph's server takes a branch on few routes, and main needs no mention on any.
void RemoteSource::add_branch(QueryValues& query, const std::string& branch) {
  if (branch != main_branch) query.emplace_back("branch", branch);
}

std::string RemoteSource::commit_route(const std::string& name) {
  if (name.empty()) throw Error{ErrorKind::bad_request, "invalid commit name ''"};
  // Behind a proxy that decodes %2F, this end of a name would pass for the end of a route.
  return "/commits/" + percent_encoded(name) + (name.ends_with("/changes") ? "~0" : "");
}

// Omnigraph's server may pass over a parameter of this route, so the answer must show that each
// was applied: counts stand for our filters, and a head for the paging.
CommitPage RemoteSource::fetch_commits(const LogRequest& request) {
  QueryValues query;
  add_if_given(query, "range", request.range);
  add_if_given(query, "since", request.since);
  add_if_given(query, "until", request.until);
  add_if_given(query, "actor", request.actor);
  add_each(query, "type", request.types);
  add_each(query, "id", request.ids);
  const bool counted = request.with_counts || !query.empty();
  if (counted) query.emplace_back("counts", "1");
  add_branch(query, request.branch);
  if (request.limit) query.emplace_back("limit", std::to_string(*request.limit));
  add_if_given(query, "page_token", request.page_token);

  return read_document(transport_.get("/commits", query), [&](const Json& list) {
    CommitPage page{.head_commit_id = optional_string(list, "head_commit_id").value_or(""),
                    .next_page_token = optional_string(list, "next_page_token"),
                    .complete = list.value("complete", true)};
    for (const Json& commit : list.at("commits")) {
      if (counted && !commit.contains("counts")) throw OmnigraphAdapter::no_narrowed_commit_list();
      page.commits.push_back(read_commit(commit));
    }
    if (page.commits.size() > request.limit.value_or(UINT64_MAX))
      throw OmnigraphAdapter::no_narrowed_commit_list();
    return page;
  });
}

void RemoteSource::list_commits(const LogRequest& request,
                                const std::function<void(const Commit&)>& visit) {
  // A server may page a list that nobody asked it to.
  for (LogRequest next = request;;) {
    const CommitPage page = fetch_commits(next);
    for (const Commit& commit : page.commits) visit(commit);
    if (!page.complete && next.page_token == request.page_token) warn_of_incomplete_list();
    if (next.limit) *next.limit -= page.commits.size();
    if (!page.next_page_token || next.limit == 0U) return;
    if (page.next_page_token == next.page_token) throw bad_reply("its pages make no progress");
    next.page_token = page.next_page_token;
  }
}

CommitPage RemoteSource::commit_page(const LogRequest& request) {
  CommitPage page = fetch_commits(request);
  if (page.head_commit_id.empty()) throw OmnigraphAdapter::no_narrowed_commit_list();
  return page;
}

Commit RemoteSource::find_commit(const std::string& name, const std::string& branch) {
  QueryValues query;
  add_branch(query, branch);
  return read_document(transport_.get(commit_route(name), query), read_commit);
}

std::string RemoteSource::merge_base(const std::string& source, const std::string& target) {
  return read_document(
      transport_.get("/branches/merge-base", {{"source", source}, {"target", target}}),
      [](const Json& served) { return served.at("base_commit_id").get<std::string>(); });
}

std::unique_ptr<FeedSource> connect(const ClientSettings& settings) {
  return std::make_unique<RemoteSource>(settings);
}

}  // namespace omnigraph
