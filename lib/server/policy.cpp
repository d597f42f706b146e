#include "lib/server/policy.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/text/digest.hpp"
#include "lib/text/json.hpp"
#include "lib/text/strings.hpp"
#include "lib/text/suggestions.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

// The one actor of a server with no tokens. No token can have an empty actor.
constexpr const char* anyone = "";

// Tokens are compared by this, so that the time taken tells nothing of them.
std::string digest_of_token(std::string_view token) {
  return Sha256{}.add(trimmed(token)).bytes();
}

Error bad_policy(const std::string& problem) {
  return {ErrorKind::bad_request, "invalid policy: " + problem,
          R"(write {"rules": [{"actors": ["backup"], "actions": ["read", "export"]}]})"};
}

void require_keys(const Json& object, const std::vector<std::string>& known) {
  if (!object.is_object()) throw bad_policy("expected a JSON object");
  for (const auto& member : object.items()) {
    if (std::ranges::count(known, member.key()) == 0) {
      throw bad_policy(
          fmt::format("unknown key '{}'{}", member.key(), did_you_mean(member.key(), known)));
    }
  }
}

std::optional<std::set<std::string>> names_at(const Json& rule, const char* key) {
  if (!rule.contains(key)) return std::nullopt;
  const Json& list = rule[key];
  if (!list.is_array() ||
      !std::ranges::all_of(list, [](const Json& item) { return item.is_string(); })) {
    throw bad_policy(fmt::format("'{}' must be a list of strings", key));
  }
  return list.get<std::set<std::string>>();
}

}  // namespace

Policy::Policy(const ServerSettings& settings) {
  if (settings.tokens_json) {
    // No message may quote this text.
    const Json tokens = parse_strictly(*settings.tokens_json);
    if (!tokens.is_object() || tokens.empty()) {
      throw Error{ErrorKind::bad_request,
                  "the bearer tokens are not a JSON object with each actor once",
                  R"(write {"actor": "token"})"};
    }
    for (const auto& entry : tokens.items())
      add_token(entry.key(), entry.value().is_string() ? entry.value().get<std::string>() : "");
  } else if (settings.default_token) {
    add_token("default", *settings.default_token);
  }

  if (actors_by_digest_.empty()) {
    if (!settings.unauthenticated || settings.policy_json) {
      throw Error{ErrorKind::bad_request,
                  settings.policy_json ? "a policy needs bearer tokens to tell actors apart"
                                       : "no bearer token is set",
                  "set OMNIGRAPH_SERVER_BEARER_TOKEN, or pass --unauthenticated and no policy"};
    }
    rules_.push_back({{anyone}, {"read", "export"}});
  } else if (settings.policy_json) {
    read_rules(*settings.policy_json);
  } else {
    for (const auto& [digest, actor] : actors_by_digest_) rules_.push_back({{actor}, {"read"}});
  }
}

void Policy::add_token(const std::string& actor, std::string_view token) {
  if (actor.empty() || trimmed(token).empty() ||
      !actors_by_digest_.emplace(digest_of_token(token), actor).second) {
    throw Error{ErrorKind::bad_request,
                fmt::format("the bearer token of actor '{}' cannot be used", actor),
                "give each actor a name, and a string of its own as its token"};
  }
}

void Policy::read_rules(const std::string& text) {
  const Json policy = parse_strictly(text);
  if (policy.is_discarded()) throw bad_policy("it is not JSON, or has a key twice");
  require_keys(policy, {"rules"});
  if (!policy.contains("rules") || !policy["rules"].is_array())
    throw bad_policy("'rules' must be a list");
  for (const Json& rule : policy["rules"]) {
    require_keys(rule, {"actors", "actions", "graphs", "branches", "own_commits_only"});
    const auto actors = names_at(rule, "actors");
    const auto actions = names_at(rule, "actions");
    const Json own = rule.value("own_commits_only", Json(false));
    if (!actors || !actions) throw bad_policy("each rule needs 'actors' and 'actions'");
    if (!own.is_boolean()) throw bad_policy("'own_commits_only' must be true or false");
    for (const std::string& action : *actions) {
      if (action != "read" && action != "export")
        throw bad_policy(fmt::format("unknown action '{}'", action));
    }
    rules_.push_back({*actors,
                      *actions,
                      names_at(rule, "graphs"),
                      {names_at(rule, "branches"), own.get<bool>()}});
  }
}

std::string Policy::authenticate(const std::optional<std::string>& authorization) const {
  if (actors_by_digest_.empty()) return anyone;
  constexpr std::string_view scheme = "bearer ";
  const std::string header = authorization.value_or("");
  if (!lowered(header).starts_with(scheme))
    throw Error{ErrorKind::unauthorized, "a bearer token is required"};
  const auto found = actors_by_digest_.find(digest_of_token(header.substr(scheme.size())));
  if (found == actors_by_digest_.end())
    throw Error{ErrorKind::unauthorized, "the bearer token is not valid"};
  return found->second;
}

std::vector<Grant> Policy::grants(const std::string& actor, const std::string& graph,
                                  const std::string& action) const {
  std::vector<Grant> found;
  for (const Rule& rule : rules_) {
    if (rule.actors.contains(actor) && rule.actions.contains(action) &&
        (!rule.graphs || rule.graphs->contains(graph))) {
      found.push_back(rule.grant);
    }
  }
  if (found.empty())
    throw Error{ErrorKind::forbidden,
                fmt::format("actor '{}' may not {} graph '{}'", actor, action, graph)};
  return found;
}

}  // namespace omnigraph
