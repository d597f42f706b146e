#include "lib/client/transport.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "lib/client/headers.hpp"
#include "lib/io/backoff.hpp"
#include "lib/text/escapes.hpp"
#include "lib/text/json.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr int most_attempts = 4;
constexpr std::chrono::seconds longest_asked_pause = 60s;
constexpr std::chrono::milliseconds longest_own_pause = 10s;

bool is_outage(int status) {
  return status == 429 || (status >= 502 && status <= 504);
}

ErrorKind kind_for(int status) {
  if (is_outage(status)) return ErrorKind::busy;
  for (auto kind = ErrorKind::bad_request; kind <= ErrorKind::busy;
       kind = static_cast<ErrorKind>(static_cast<int>(kind) + 1)) {
    if (traits_of(kind).status == status) return kind;
  }
  return ErrorKind::internal;
}

// Without our body, a 409 or a 410 is some proxy's, and says nothing about the feed.
[[noreturn]] void throw_bare_status(int status) {
  if (status >= 300 && status < 400) {
    throw Error{ErrorKind::internal,
                fmt::format("the server answered with a redirect ({})", status),
                "pass the final address as --server"};
  }
  const bool telling = status == 401 || status == 403 || status == 404 || is_outage(status);
  const Error error{telling ? kind_for(status) : ErrorKind::internal,
                    fmt::format("the server answered with status {}", status),
                    is_outage(status) ? "check that the server is running, and try again"
                                      : "check --server and --graph"};
  if (status == 404) throw NotOffered{error, ""};
  throw Error{error};
}

Obstacle obstacle_in(const Json& body, ErrorKind kind) {
  const auto text_at = [&](const char* path) {
    const Json::json_pointer where{path};
    return body.contains(where) && body[where].is_string() ? body[where].get<std::string>() : "";
  };
  if (kind == ErrorKind::gap) {
    return {text_at("/change_feed_gap/first_unreadable_commit_id"), text_at("/resume_commit_id"),
            "gap"};
  }
  const std::string commit = text_at("/change_diff_refusal/graph_commit_id");
  return {commit, commit, text_at("/change_diff_refusal/reason")};
}

[[noreturn]] void throw_failure(const HttpAnswer& answer) {
  if (answer.outage)
    throw Error{ErrorKind::busy, *answer.outage, "check that the server is running, and try again"};
  Json body = parse_strictly(answer.body);
  if (!body.contains("error") || !body["error"].is_string()) throw_bare_status(answer.status);
  const std::string message = body["error"];
  OmnigraphHttp::add_error_keys(answer, body);

  const bool rejected = body.contains("rejected_position");
  const bool no_route = body.contains("unknown_route");
  const Json parameter = body.value("unknown_parameter", Json{});
  for (const char* own :
       {"error", "code", "status", "rejected_position", "unknown_route", "unknown_parameter"})
    body.erase(own);
  Error error{rejected ? ErrorKind::rejected_position : kind_for(answer.status), message,
              percent_decoded(answer.header(hint_header).value_or(""))};
  for (const auto& [name, value] : body.items())
    error.details.remote_keys.push_back({printable(name), compact(value)});
  error.obstacle = obstacle_in(body, error.kind);
  if (answer.status == 401) error.hint = "set OMNIGRAPH_BEARER_TOKEN";
  if (no_route) {
    error.hint = "check --server; an older server does not offer every command";
    throw NotOffered{error, ""};
  }
  if (!parameter.is_string()) throw Error{error};
  error.hint = "this server does not offer what one of the flags needs; leave it out";
  throw NotOffered{error, parameter};
}

}  // namespace

Error bad_reply(std::string_view problem) {
  return {ErrorKind::internal, fmt::format("the server's answer cannot be used: {}", problem),
          "check --server and --graph"};
}

Transport::Transport(const ClientSettings& settings)
    : client_{make_http_client(settings.url)},
      graph_path_{"/graphs/" + percent_encoded(settings.graph)} {
  if (!settings.token) return;
  const std::string_view token = trimmed(*settings.token);
  if (printable(token) != token)
    throw Error{ErrorKind::bad_request, "the bearer token holds a control character"};
  headers_.push_back(fmt::format("Authorization: Bearer {}", token));
}

std::string Transport::exchange(HttpCall call) {
  call.headers = headers_;
  Backoff backoff{100ms, longest_own_pause};
  for (std::uint64_t number = 1;; ++number) {
    HttpAnswer answer = omnigraph_.attempt(client_, call);
    if (!answer.outage && answer.status == 200) return std::move(answer.body);
    if (answer.streamed || !(answer.outage || is_outage(answer.status))) throw_failure(answer);

    const std::uint64_t asked = parse_count(answer.header("Retry-After").value_or("")).value_or(0);
    const auto bounded = std::min<std::uint64_t>(asked, longest_asked_pause.count());
    if (number >= most_attempts || asked > bounded) {
      if (!keep_waiting) throw_failure(answer);
      warn(
          answer.outage.value_or(fmt::format("the server answered with status {}", answer.status)) +
          "; trying again");
    }
    if (!backoff.wait(std::chrono::seconds{bounded}, keep_waiting)) throw_failure(answer);
  }
}

std::string Transport::get(const std::string& route, const QueryValues& query) {
  HttpCall call{.target = graph_path_ + route};
  char separator = '?';
  for (const auto& [name, value] : query) {
    call.target +=
        fmt::format("{}{}={}", std::exchange(separator, '&'), name, percent_encoded(value));
    if (name == "wait") call.held = std::chrono::seconds{std::stoi(value)};
  }
  return exchange(std::move(call));
}

void Transport::post(const std::string& route, const std::string& body,
                     const std::function<void(const HttpAnswer&, std::string_view)>& receive) {
  exchange({.target = graph_path_ + route, .body = body, .receive = receive});
}

}  // namespace omnigraph
