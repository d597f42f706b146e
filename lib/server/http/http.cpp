#include "lib/server/http/http.hpp"

#include <fmt/format.h>
#include <microhttpd.h>
#include <netdb.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <memory>
#include <thread>
#include <utility>

#include "lib/server/http/connections.hpp"
#include "lib/server/http/incoming.hpp"
#include "lib/server/http/outgoing.hpp"
#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

// The library keeps a record for each header and query parameter, and the longest request line
// holds over 3,000 of those.
constexpr std::size_t connection_memory_bytes = std::size_t{256} << 10;
// The default of 8 MiB would spend 1.6 GB of address space on the connections alone.
constexpr std::size_t thread_stack_bytes = std::size_t{2} << 20;
// Those that are served and those that are being turned away. Any more wait to be accepted.
constexpr unsigned most_sockets = 400;

/// The library's callbacks. No exception may leave one.
class Daemon {
 public:
  explicit Daemon(const HttpHandler& handler) : handler_{handler} {}

  /// False, with `errno` set, if it cannot listen there. An IPv6 address covers IPv4 too.
  bool start(const addrinfo& address) {
    constexpr unsigned threads =
        MHD_USE_THREAD_PER_CONNECTION | MHD_USE_POLL_INTERNAL_THREAD | MHD_USE_ITC;
    daemon_.reset(
        MHD_start_daemon(address.ai_family == AF_INET6 ? threads | MHD_USE_DUAL_STACK : threads,  //
                         0, nullptr, nullptr, &on_progress, this,                                 //
                         MHD_OPTION_SOCK_ADDR, address.ai_addr,                                   //
                         MHD_OPTION_CONNECTION_LIMIT, most_sockets,                               //
                         MHD_OPTION_CONNECTION_MEMORY_LIMIT, connection_memory_bytes,             //
                         MHD_OPTION_THREAD_STACK_SIZE, thread_stack_bytes,                        //
                         MHD_OPTION_NOTIFY_CONNECTION, &on_connection, this,                      //
                         MHD_OPTION_URI_LOG_CALLBACK, &on_request_line, this,                     //
                         MHD_OPTION_NOTIFY_COMPLETED, &on_request_end, this, MHD_OPTION_END));
    return daemon_ != nullptr;
  }

  [[nodiscard]] std::uint16_t port() const {
    return MHD_get_daemon_info(daemon_.get(), MHD_DAEMON_INFO_BIND_PORT)->port;
  }

  void run_until_stopped() {
    while (!activity::stop_requested()) {
      connections_.end_overdue(false);
      std::this_thread::sleep_for(50ms);
    }
    // No client is left in the queue while the running requests finish.
    const int listener = MHD_quiesce_daemon(daemon_.get());
    ::shutdown(listener, SHUT_RDWR);
    while (connections_.end_overdue(true) > 0) std::this_thread::sleep_for(5ms);
    daemon_.reset();
    ::close(listener);
  }

 private:
  using Phase = Connections::Phase;

  static Connections::Connection* record_of(MHD_Connection* connection) {
    return static_cast<Connections::Connection*>(
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_SOCKET_CONTEXT)->socket_context);
  }

  static void on_connection(void* self, MHD_Connection* connection, void** record,
                            MHD_ConnectionNotificationCode code) {
    Connections& connections = static_cast<Daemon*>(self)->connections_;
    const int socket =
        MHD_get_connection_info(connection, MHD_CONNECTION_INFO_CONNECTION_FD)->connect_fd;
    try {
      if (code == MHD_CONNECTION_NOTIFY_STARTED)
        *record = &connections.add(socket);
      else if (*record != nullptr)
        connections.remove(*record_of(connection));
    } catch (const std::bad_alloc&) {
      connections.turn_away(socket);
      ::shutdown(socket, SHUT_RD);
    }
  }

  // Only here is the target as it was sent. Later the library has decoded it, and cut it at a %00.
  static void* on_request_line(void* self, const char* target, MHD_Connection* connection) {
    auto* record = record_of(connection);
    if (record == nullptr ||
        !static_cast<Daemon*>(self)->connections_.enter(*record, Phase::receiving))
      return nullptr;
    try {
      return new IncomingRequest{target != nullptr ? target : "", record->socket};
    } catch (const std::bad_alloc&) {
      static_cast<Daemon*>(self)->connections_.turn_away(record->socket);
      return nullptr;
    }
  }

  // Called once with the head, then with each piece of the body, and once more at the end.
  static MHD_Result on_progress(void* self, MHD_Connection* connection, const char* /*path*/,
                                const char* method, const char* version, const char* data,
                                std::size_t* size, void** state) {
    auto* incoming = static_cast<IncomingRequest*>(*state);
    if (incoming == nullptr) return MHD_NO;
    try {
      if (!incoming->has_head()) {
        incoming->read_head(connection, method, version);
        if (!incoming->refusal()) return MHD_YES;
      } else if (*size > 0) {
        incoming->add_to_body({data, std::exchange(*size, 0)});
        return MHD_YES;
      }
      return static_cast<Daemon*>(self)->answer(connection, *incoming);
    } catch (const std::exception&) {
      static_cast<Daemon*>(self)->connections_.turn_away(record_of(connection)->socket);
      return MHD_NO;
    }
  }

  MHD_Result answer(MHD_Connection* connection, IncomingRequest& incoming) {
    connections_.enter(*record_of(connection), Phase::answering);
    if (const auto& refusal = incoming.refusal()) return queue_reply(connection, *refusal, true);
    // Closing after a body keeps a proxy that misjudged its length from smuggling in a request.
    // Closing after a stop keeps a busy client from holding the server up.
    const bool last = incoming.has_body() || activity::stop_requested();
    try {
      return queue_reply(connection, handler_(incoming.accept()), last);
    } catch (const std::exception&) {
      return queue_reply(connection, error_reply(error_for_client()), last);
    }
  }

  static void on_request_end(void* self, MHD_Connection* connection, void** state,
                             MHD_RequestTerminationCode /*how*/) {
    const std::unique_ptr<IncomingRequest> incoming{
        static_cast<IncomingRequest*>(std::exchange(*state, nullptr))};
    auto* record = record_of(connection);
    if (record == nullptr) return;
    if (!incoming || !incoming->accepted()) drain_before_closing(record->socket);
    static_cast<Daemon*>(self)->connections_.enter(*record, Phase::idle);
  }

  const HttpHandler& handler_;
  Connections connections_;
  std::unique_ptr<MHD_Daemon, decltype(&MHD_stop_daemon)> daemon_{nullptr, MHD_stop_daemon};
};

constexpr const char* address_hint =
    "check that the address is this machine's, and that the port is free";

auto addresses_of(const std::string& bind) {
  const std::size_t colon = bind.rfind(':');
  std::string host = bind.substr(0, colon);
  const std::string port = bind.substr(colon + 1);
  if (colon == std::string::npos || host.empty() ||
      parse_count(port).value_or(UINT64_MAX) > 65'535) {
    throw Error{ErrorKind::usage, fmt::format("invalid address '{}'", bind),
                "write HOST:PORT, such as 127.0.0.1:8080"};
  }
  if (host.starts_with('[') && host.ends_with(']')) host = host.substr(1, host.size() - 2);
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int fault = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); fault != 0) {
    throw Error{ErrorKind::internal,
                fmt::format("cannot listen on {}: {}", bind, ::gai_strerror(fault)), address_hint};
  }
  return std::unique_ptr<addrinfo, void (*)(addrinfo*)>{found, ::freeaddrinfo};
}

}  // namespace

void serve_http(const std::string& bind,
                const std::function<void(const std::string& url)>& on_listening,
                const HttpHandler& handler) {
  Daemon daemon{handler};
  const auto addresses = addresses_of(bind);
  for (const addrinfo* address = addresses.get(); address != nullptr; address = address->ai_next) {
    if (!daemon.start(*address)) continue;
    on_listening(fmt::format("http://{}:{}", bind.substr(0, bind.rfind(':')), daemon.port()));
    daemon.run_until_stopped();
    return;
  }
  const bool taken_or_foreign = errno == EADDRINUSE || errno == EADDRNOTAVAIL || errno == EACCES;
  const Error error = io_error("listen on", bind);
  throw Error{error.kind, error.what(), taken_or_foreign ? address_hint : error.hint};
}

}  // namespace omnigraph
