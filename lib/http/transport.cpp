#include "lib/http/transport.hpp"

#include <fmt/core.h>
#include <httplib.h>
#include <re2/re2.h>

#include <algorithm>
#include <thread>

#include "lib/feed/bookmark.hpp"
#include "lib/text/json.hpp"
#include "lib/text/words.hpp"
#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr int most_attempts = 4;
constexpr auto connect_time = 10s;
constexpr auto silence_time = 30s;
constexpr auto longest_pause = 60s;

ErrorKind kind_for(int status, std::string_view message) {
  if (status == 400 && message.starts_with(rejection_prefix)) return ErrorKind::rejected_position;
  if (status == 429) return ErrorKind::busy;
  for (auto kind = ErrorKind::bad_request; kind <= ErrorKind::busy;
       kind = static_cast<ErrorKind>(static_cast<int>(kind) + 1)) {
    if (traits_of(kind).status == status) return kind;
  }
  return ErrorKind::internal;
}

Error error_from(int status, const std::string& text, std::string hint) {
  if (status >= 300 && status < 400) {
    return {ErrorKind::internal, fmt::format("the server answered with a redirect ({})", status),
            "pass the final address as --server"};
  }
  Json body = parse_strictly(text);
  if (!body.contains("error") || !body["error"].is_string()) {
    // Without our body, a 409 or a 410 is some proxy's, and says nothing about the feed.
    const bool telling =
        status == 401 || status == 403 || status == 404 || status == 429 || status == 503;
    return {telling ? kind_for(status, "") : ErrorKind::internal,
            fmt::format("the server answered with status {}", status),
            "check --server and --graph"};
  }
  const std::string message = body["error"];
  for (const char* own : {"error", "code", "status"}) body.erase(own);
  if (status == 401) hint = "set OMNIGRAPH_BEARER_TOKEN";
  if (message.starts_with("unknown query parameter"))
    hint = "this server does not offer what one of the flags needs; leave it out";
  return {kind_for(status, message), message, hint, body.empty() ? "" : compact(body)};
}

void pause(std::chrono::milliseconds span) {
  for (const auto end = std::chrono::steady_clock::now() + span;
       std::chrono::steady_clock::now() < end;) {
    activity::throw_if_interrupted();
    std::this_thread::sleep_for(10ms);
  }
}

}  // namespace

struct Transport::Attempt {
  httplib::Error failure = httplib::Error::Success;
  int status = 0;
  std::string body;
  std::string hint;
  std::optional<std::uint64_t> retry_after;
  bool streamed = false;
};

Error bad_reply(std::string_view problem) {
  return {ErrorKind::internal, fmt::format("the server's answer cannot be used: {}", problem),
          "check --server and --graph"};
}

Transport::Transport(const ClientSettings& settings) {
  std::string port;
  if (!RE2::FullMatch(
          settings.url,
          R"((https?://(?:[A-Za-z0-9._-]+|\[[0-9A-Fa-f:]+\])(?::([0-9]{1,5}))?)((?:/[!$-.0->@-~]+)*)/*)",
          &origin_, &port, &base_path_) ||
      parse_count(port) > 65'535U) {
    throw Error{ErrorKind::bad_request, "the server's address is not a URL",
                "write http://HOST:PORT or https://HOST"};
  }
  base_path_ += "/graphs/" + percent_encoded(settings.graph);
  if (settings.token) {
    const std::string_view token = trimmed(*settings.token);
    if (printable(token) != token)
      throw Error{ErrorKind::bad_request, "the bearer token holds a control character"};
    authorization_ = fmt::format("Bearer {}", token);
  }
  client_ = std::make_unique<httplib::Client>(origin_);
  client_->set_keep_alive(true);
  client_->set_tcp_nodelay(true);
  client_->set_url_encode(false);
  client_->set_follow_location(false);
  client_->enable_server_certificate_verification(true);
  client_->set_connection_timeout(connect_time);
  client_->set_read_timeout(silence_time);
}

Transport::~Transport() = default;

Transport::Attempt Transport::attempt(const std::string& target, const std::string* body,
                                      const std::function<void(std::string_view)>& receive) {
  Attempt result;
  std::exception_ptr thrown;
  httplib::Request request;
  request.method = body != nullptr ? "POST" : "GET";
  request.path = base_path_ + target;
  if (!authorization_.empty()) request.set_header("Authorization", authorization_);
  if (body != nullptr) {
    request.body = *body;
    request.set_header("Content-Type", "application/json");
  }
  request.response_handler = [&](const httplib::Response& response) {
    result.status = response.status;
    result.hint = percent_decoded(response.get_header_value(hint_header));
    result.retry_after = parse_count(response.get_header_value("Retry-After"));
    return true;
  };
  request.content_receiver = [&](const char* data, std::size_t size, std::uint64_t, std::uint64_t) {
    try {
      activity::throw_if_interrupted();
      result.streamed = result.status == 200 && receive;
      if (result.streamed)
        receive({data, size});
      else
        result.body.append(data, size);
      return true;
    } catch (...) {
      thrown = std::current_exception();
      return false;
    }
  };
  result.failure = client_->send(request).error();
  if (thrown) std::rethrow_exception(thrown);
  return result;
}

std::string Transport::exchange(const std::string& target, const std::string* body,
                                const std::function<void(std::string_view)>& receive) {
  for (int number = 1;; ++number) {
    Attempt result = attempt(target, body, receive);
    const bool answered = result.failure == httplib::Error::Success;
    if (answered && result.status == 200) return std::move(result.body);
    const bool untrusted = result.failure == httplib::Error::SSLServerVerification;
    const bool passing =
        answered ? result.status == 429 || result.status == 503 : !result.streamed && !untrusted;
    const std::uint64_t asked = result.retry_after.value_or(0);
    if (passing && number < most_attempts && asked <= longest_pause.count()) {
      pause(std::max<std::chrono::milliseconds>(std::chrono::seconds{asked}, 50ms * (1 << number)));
      continue;
    }
    if (answered) throw error_from(result.status, result.body, result.hint);
    if (untrusted) {
      throw Error{ErrorKind::internal, fmt::format("the certificate of {} is not trusted", origin_),
                  "for a private authority, set SSL_CERT_FILE to its certificate"};
    }
    throw Error{ErrorKind::internal,
                result.streamed ? fmt::format("the answer from {} was cut off", origin_)
                                : fmt::format("no answer from {}: {}", origin_,
                                              lowered(httplib::to_string(result.failure))),
                "check that the server is running, and try again"};
  }
}

std::string Transport::get(const std::string& route, const QueryValues& query) {
  std::string target = route;
  for (const auto& [name, value] : query)
    target += fmt::format("{}{}={}", target.size() == route.size() ? '?' : '&', name,
                          percent_encoded(value));
  return exchange(target, nullptr, {});
}

void Transport::post(const std::string& route, const std::string& body,
                     const std::function<void(std::string_view)>& receive) {
  exchange(route, &body, receive);
}

}  // namespace omnigraph
