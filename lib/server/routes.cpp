#include "lib/server/routes.hpp"

#include <fmt/format.h>

#include "lib/server/graph_routes.hpp"
#include "lib/server/openapi.hpp"
#include "lib/server/pages.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

struct GraphRoute {
  Reply (*answer)(GraphCall&);
  std::string_view methods = "GET";
  std::string action = "read";
  std::string commit;
};

Error no_route() {
  return {ErrorKind::not_found,
          "no such route; /openapi.json lists them",
          "",
          {.remote_keys = {{"unknown_route", "true"}}}};
}

// `path` is what follows `/graphs/{id}`.
GraphRoute match_graph_route(std::string_view path) {
  static const std::map<std::string_view, GraphRoute> fixed{
      {"/commits", {get_commits}},
      {"/branches", {get_branches}},
      {"/branches/diff", {get_branch_diff}},
      {"/branches/merge-base", {get_merge_base}},
      {"/diff", {get_diff}},
      {"/schema", {get_schema}},
      {"/catalog", {get_catalog}},
      {"/changes", {get_changes}},
      {"/changes/baseline", {post_baseline, "POST", "export"}},
      {"/v1/fak/changes", {get_live_events, "GET, POST"}},
      {"/v1/fak/events", {get_events, "GET, POST"}}};
  if (const auto found = fixed.find(path); found != fixed.end()) return found->second;
  constexpr std::string_view commits = "/commits/";
  if (!path.starts_with(commits)) throw no_route();
  path.remove_prefix(commits.size());
  // A name may have a slash, since a proxy such as nginx decodes %2F.
  constexpr std::string_view changes = "/changes";
  const bool of_changes = path.ends_with(changes);
  if (of_changes) path.remove_suffix(changes.size());
  if (path.empty() || path.ends_with('/')) throw no_route();
  return {.answer = of_changes ? get_commit_changes : get_commit, .commit = percent_decoded(path)};
}

bool takes_method(std::string_view methods, const std::string& method) {
  if (method == "POST") return methods.ends_with("POST");
  return (method == "GET" || method == "HEAD") && methods.starts_with("GET");
}

Reply health() {
  return json_reply([](JsonOut& json) {
    json.field("status", "ok").field("version", release_version());
    json.field("internal_schema_version", store_format_version());
  });
}

std::optional<std::string> take_principal(Parameters& query, const HttpRequest& request) {
  const auto parameter = query.take("principal");
  auto header = request.header("x-fak-principal");
  // A proxy that has no principal to name sends the header empty.
  if (header == "") header.reset();
  if (parameter && header && parameter != header) {
    throw Error{ErrorKind::bad_request,
                "the principal parameter and the X-Fak-Principal header differ"};
  }
  return parameter ? parameter : header;
}

}  // namespace

Routes::Routes(const ServerSettings& settings) : policy_{settings} {
  for (const auto& [id, path] : settings.stores) graphs_.try_emplace(id, path);
}

void Routes::tend_graphs() {
  for (auto& [id, pool] : graphs_) pool.tend();
}

GraphPool& Routes::pool_of(const std::string& graph) {
  const auto found = graphs_.find(graph);
  if (found == graphs_.end())
    throw Error{ErrorKind::not_found, fmt::format("graph '{}' not found", excerpt(graph))};
  return found->second;
}

Reply Routes::answer(const HttpRequest& request) {
  std::string_view path = request.path;
  Parameters query;
  query.add_query(request.query);
  if (path == "/healthz" || path == "/openapi.json") {
    if (!takes_method("GET", request.method)) return wrong_method("GET");
    query.finish();
    return path == "/healthz" ? health() : Reply{.body = {openapi_json}};
  }

  if (path == "/" && policy_.is_open() && graphs_.size() == 1 &&
      takes_method("GET", request.method))
    return redirect_to(fmt::format("graphs/{}/ui/", percent_encoded(graphs_.begin()->first)));

  const std::string actor = policy_.authenticate(request.header("authorization"));
  std::string graph;
  if (constexpr std::string_view prefix = "/graphs/"; path.starts_with(prefix)) {
    path.remove_prefix(prefix.size());
    graph = percent_decoded(path.substr(0, path.find('/')));
    path.remove_prefix(std::min(path.size(), path.find('/')));
  } else if (path.starts_with("/v1/fak/") && graphs_.size() == 1) {
    graph = graphs_.begin()->first;
  } else {
    throw no_route();
  }
  if (policy_.is_open() && (path == "/ui" || path.starts_with("/ui/"))) {
    // A proxy may name a principal to hide the others' commits, and the pages show them all.
    if (take_principal(query, request))
      throw Error{ErrorKind::forbidden,
                  "the pages show everyone's commits, so no principal may ask for them"};
    return browser_page(pool_of(graph), baselines_, {graph}, request, path.substr(3));
  }
  const GraphRoute match = match_graph_route(path);
  if (!takes_method(match.methods, request.method)) return wrong_method(match.methods);

  std::vector<Grant> grants = policy_.grants(actor, graph, match.action);
  GraphPool& pool = pool_of(graph);
  Access access{actor, std::move(grants), take_principal(query, request)};
  GraphCall call{request, match.commit,  std::move(query), std::move(access),
                 pool,    pool.borrow(), long_polls_,      baselines_};
  try {
    return match.answer(call);
  } catch (Error& error) {
    // A suggestion may name a branch or a commit that is hidden.
    if (call.access.restricted() && error.kind == ErrorKind::not_found) error.hint.clear();
    throw;
  }
}

}  // namespace omnigraph
