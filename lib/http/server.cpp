#include "lib/http/server.hpp"

#include <fmt/core.h>
#include <httplib.h>

#include <atomic>
#include <csignal>
#include <thread>

#include "lib/http/connection.hpp"
#include "lib/http/routes.hpp"
#include "lib/text/words.hpp"
#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr int most_connections = 200;

struct InlineQueue : httplib::TaskQueue {
  void enqueue(std::function<void()> task) override { task(); }
  void shutdown() override {}
};

// Each connection has a thread to itself, so this is how a handler finds its own.
thread_local Connection* current_connection = nullptr;

void send(httplib::Response& response, Reply reply) {
  response.status = reply.status;
  if (!reply.hint.empty())
    response.set_header(hint_header, percent_encoded(excerpt(reply.hint, 1000)));
  if (reply.status == 401) response.set_header("WWW-Authenticate", "Bearer");
  if (reply.status == 405) response.set_header("Allow", reply.allow);
  if (reply.status == 503) response.set_header("Retry-After", "1");
  if (!reply.stream) {
    response.body = std::move(reply.body);
    response.set_header("Content-Type", "application/json");
    return;
  }
  response.set_chunked_content_provider(
      "application/x-ndjson; charset=utf-8",
      [stream = std::move(reply.stream)](std::size_t, httplib::DataSink& sink) {
        Output out{[&](std::string_view bytes) {
          if (!sink.write(bytes.data(), bytes.size())) throw ClosedPipe{};
        }};
        if (!stream(out)) return false;
        sink.done();
        return true;
      });
}

std::optional<std::uint64_t> body_length(const httplib::Request& request) {
  return parse_count(request.get_header_value("Content-Length"));
}

// Routing is ours. Ranges, compression and form bodies are turned off: each would let a small
// request cost much, or change what a route receives.
void simplify(httplib::Request& request) {
  request.path = "/";
  request.ranges.clear();
  for (const char* name : {"Accept-Encoding", "Content-Encoding", "Content-Type"})
    request.headers.erase(name);
  const bool chunked = request.has_header("Transfer-Encoding");
  if (!chunked && !request.has_header("Content-Length")) request.set_header("Content-Length", "0");
  // A body that was not read whole would be taken for the next request.
  current_connection->reusable = !chunked && request.get_header_value("Content-Length") == "0";
  if (current_connection->reusable) return;
  request.headers.erase("Connection");
  request.set_header("Connection", "close");
}

/// cpp-httplib's parser and writer, on connections with a thread each and limits of their own.
class Listener final : public httplib::Server {
 public:
  explicit Listener(Routes& routes) {
    new_task_queue = [] { return new InlineQueue; };  // NOLINT(cppcoreguidelines-owning-memory)
    set_tcp_nodelay(true);
    set_payload_max_length(max_body_bytes);
    // The default, SO_REUSEPORT, would let a second server share the port unnoticed.
    set_socket_options([](socket_t socket) {
      const int on = 1;
      ::setsockopt(socket, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on);
    });
    const Handler handler = [&routes](const httplib::Request& request,
                                      httplib::Response& response) {
      // The library takes a length that is no number for 0, and would drop the body unnoticed.
      if (request.has_header("Content-Length") && !body_length(request)) {
        send(response, refusal(400));
        return;
      }
      const auto header = [&](const char* name) {
        return request.has_header(name) ? std::optional{request.get_header_value(name)}
                                        : std::nullopt;
      };
      send(response, routes.answer({request.method, request.target, request.body,
                                    header("Authorization"), header("X-Fak-Principal"),
                                    [] { return current_connection->peer_has_left(); }}));
    };
    Get("/", handler)
        .Post("/", handler)
        .Put("/", handler)
        .Patch("/", handler)
        .Delete("/", handler)
        .Options("/", handler);
    set_error_handler(Handler{[](const httplib::Request& request, httplib::Response& response) {
      if (!response.body.empty()) return;
      current_connection->reusable = false;
      send(response,
           refusal(
               current_connection->overflowed() && response.status == 400 ? 413 : response.status,
               body_length(request).value_or(0)));
    }});
  }

  /// Returns the port.
  int open(const std::string& host, int port) {
    if (port == 0)
      port = bind_to_any_port(host);
    else if (!bind_to_port(host, port))
      port = -1;
    // The library's own backlog of 5 would drop a burst of clients.
    if (port > 0) ::listen(svr_sock_, SOMAXCONN);
    return port;
  }

  void run() {
    std::jthread watcher{[this](const std::stop_token& over) {
      while (!over.stop_requested() && !(activity::stop_requested() && is_running()))
        std::this_thread::sleep_for(20ms);
      stop();
    }};
    const bool stopped = listen_after_bind();
    activity::request_stop();
    while (connections_ > 0) std::this_thread::sleep_for(5ms);
    if (!stopped) throw Error{ErrorKind::internal, "the server can no longer accept connections"};
  }

 private:
  bool process_and_close_socket(socket_t socket) override {
    try {
      if (++connections_ <= most_connections) {
        std::thread{[this, socket] {
          converse(socket);
          --connections_;
        }}.detach();
        return true;
      }
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
                                          // Out of threads is busy too.
    }
    --connections_;
    turn_away(socket, refusal(503).body);
    return false;
  }

  void converse(socket_t socket) noexcept {
    Connection connection{socket};
    current_connection = &connection;
    try {
      for (bool closed = false; connection.await_request();) {
        if (!process_request(connection, false, closed, simplify) || closed || !connection.reusable)
          break;
      }
    } catch (const std::exception&) {  // NOLINT(bugprone-empty-catch)
                                       // It ends this connection only.
    }
    current_connection = nullptr;
  }

  std::atomic<int> connections_{0};
};

}  // namespace

void serve(const ServerSettings& settings) {
  const std::size_t colon = settings.bind.rfind(':');
  const std::string host = settings.bind.substr(0, colon);
  const auto port = parse_count(settings.bind.substr(colon + 1));
  if (colon == std::string::npos || host.empty() || !port || *port > 65'535) {
    throw Error{ErrorKind::usage, fmt::format("invalid address '{}'", settings.bind),
                "write HOST:PORT, such as 127.0.0.1:8080"};
  }
  Routes routes{settings};
  Listener listener{routes};
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  const int bound =
      listener.open(bracketed ? host.substr(1, host.size() - 2) : host, static_cast<int>(*port));
  if (bound <= 0) {
    throw Error{ErrorKind::internal, fmt::format("cannot listen on {}", settings.bind),
                "check that the address is this machine's, and that the port is free"};
  }
  settings.on_listening(fmt::format("http://{}:{}", host, bound));
  listener.run();
}

}  // namespace omnigraph
