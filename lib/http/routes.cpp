#include "lib/http/routes.hpp"

#include <fmt/core.h>

#include <cstdio>

#include "lib/format/documents.hpp"
#include "lib/http/graph_routes.hpp"
#include "lib/http/openapi.hpp"
#include "lib/text/words.hpp"

namespace omnigraph {
namespace {

Reply error_reply(const Error& error) {
  Reply reply = json_reply([&](JsonOut& json) { write_error(json, error, false); });
  reply.status = traits_of(error.kind).status;
  reply.hint = error.hint;
  return reply;
}

Error no_route() {
  return {ErrorKind::not_found, "no such route; /openapi.json lists them"};
}

Reply wrong_method(std::string allowed) {
  Reply reply = error_reply({ErrorKind::bad_request, "this route takes " + allowed});
  reply.status = 405;
  reply.allow = std::move(allowed);
  return reply;
}

Reply health() {
  return json_reply([](JsonOut& json) {
    json.begin_object().field("status", "ok").field("version", release_version());
    json.field("internal_schema_version", store_format_version()).end_object();
  });
}

}  // namespace

Reply refusal(int status, std::uint64_t body_bytes) {
  if (status == 413)
    return error_reply(over_limit("request_body_bytes", max_body_bytes,
                                  std::max<std::uint64_t>(body_bytes, max_body_bytes + 1)));
  if (status == 503) return error_reply({ErrorKind::busy, "the server is busy"});
  if (status >= 500) return error_reply({ErrorKind::internal, "internal error"});
  Reply reply = error_reply({ErrorKind::bad_request, status == 414 ? "the request is too large"
                                                                   : "the request is malformed"});
  reply.status = status;
  return reply;
}

Reply failure() {
  try {
    throw;
  } catch (const std::exception& cause) {
    const auto* error = dynamic_cast<const Error*>(&cause);
    if (error != nullptr && error->kind == ErrorKind::busy) return refusal(503);
    if (error != nullptr && error->kind != ErrorKind::internal) return error_reply(*error);
    std::fputs(fmt::format("error: {}\n", printable(cause.what())).c_str(), stderr);
    return refusal(500);
  }
}

Routes::Routes(const ServerSettings& settings) : policy_{settings} {
  for (const auto& [id, path] : settings.stores) graphs_.try_emplace(id, path);
}

Reply Routes::answer(const Call& call) {
  try {
    return route(call);
  } catch (const std::exception&) {
    return failure();
  }
}

Reply Routes::route(const Call& call) {
  if (call.body.size() > max_body_bytes) return refusal(413, call.body.size());
  std::string_view path = std::string_view{call.target}.substr(0, call.target.find('?'));
  Parameters query = Parameters::from_query(
      std::string_view{call.target}.substr(std::min(call.target.size(), path.size() + 1)));
  const bool getting = call.method == "GET" || call.method == "HEAD";
  if (path == "/healthz" || path == "/openapi.json") {
    if (!getting) return wrong_method("GET");
    query.finish();
    return path == "/healthz" ? health() : Reply{.body = openapi_json};
  }

  const std::string actor = policy_.authenticate(call.authorization);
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
  const auto match = match_graph_route(path);
  if (!match) throw no_route();
  const bool exporting = match->action == Action::export_graph;
  if (exporting ? call.method != "POST" : !getting) return wrong_method(exporting ? "POST" : "GET");

  std::vector<Grant> grants = policy_.grants(actor, graph, match->action);
  const auto pool = graphs_.find(graph);
  if (pool == graphs_.end())
    throw Error{ErrorKind::not_found, fmt::format("graph '{}' not found", excerpt(graph))};
  const auto asked = query.take("principal");
  if (asked && call.principal_header && asked != call.principal_header) {
    throw Error{ErrorKind::bad_request,
                "the principal parameter and the X-Fak-Principal header differ"};
  }
  GraphCall on_graph{call,
                     match->commit,
                     std::move(query),
                     {actor, std::move(grants), asked ? asked : call.principal_header},
                     pool->second.borrow(),
                     long_polls_,
                     baselines_};
  try {
    return match->answer(on_graph);
  } catch (Error& error) {
    // A suggestion may name a branch or a commit that is hidden.
    if (on_graph.access.restricted() && error.kind == ErrorKind::not_found) error.hint.clear();
    throw;
  }
}

}  // namespace omnigraph
