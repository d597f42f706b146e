#include "lib/server/http/connections.hpp"

#include <fmt/format.h>
#include <linux/tcp.h>
#include <netinet/in.h>
#include <poll.h>
#include <sys/socket.h>

#include <algorithm>
#include <array>
#include <utility>

#include "lib/client/headers.hpp"
#include "lib/server/reply.hpp"
#include "omnigraph/graph.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;
using Phase = Connections::Phase;

constexpr std::ptrdiff_t most_connections = 200;
constexpr auto idle_time = 5s;
constexpr auto request_time = 10s;
constexpr auto stall_time = 10s;
constexpr auto farewell_time = 1s;

tcp_info traffic_of(int socket) {
  tcp_info info{};
  socklen_t size = sizeof info;
  ::getsockopt(socket, IPPROTO_TCP, TCP_INFO, &info, &size);
  return info;
}

bool discard_input(int socket) {
  std::array<char, 16'384> ignored{};
  return ::recv(socket, ignored.data(), ignored.size(), MSG_DONTWAIT) > 0;
}

bool is_overdue(Connections::Connection& connection, bool stopping) {
  const auto now = Connections::Clock::now();
  const tcp_info traffic = traffic_of(connection.socket);
  if (connection.phase == Phase::idle && traffic.tcpi_bytes_received > connection.bytes) {
    connection.phase = Phase::receiving;
    connection.since = now;
  } else if (connection.phase == Phase::answering) {
    const bool waits_for_client = traffic.tcpi_notsent_bytes > 0 || traffic.tcpi_unacked > 0;
    const bool moved =
        std::exchange(connection.bytes, traffic.tcpi_bytes_acked) != traffic.tcpi_bytes_acked;
    if (moved || !waits_for_client) connection.since = now;
  }
  const auto spent = now - connection.since;
  if (connection.phase == Phase::idle) return stopping || spent > idle_time;
  if (connection.phase == Phase::turned_away) return spent > farewell_time;
  return spent > (connection.phase == Phase::receiving ? request_time : stall_time);
}

}  // namespace

Connections::Connections() {
  const std::string body = error_reply(server_busy()).body.front();
  busy_answer_ = fmt::format(
      "HTTP/1.1 503 Service Unavailable\r\n{}: {}\r\nRetry-After: 1\r\nConnection: close\r\n"
      "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      release_header, release_version(), body.size(), body);
}

void Connections::turn_away(int socket) const {
  ::send(socket, busy_answer_.data(), busy_answer_.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  ::shutdown(socket, SHUT_WR);
}

Connections::Connection& Connections::add(int socket) {
  const std::scoped_lock lock{mutex_};
  const auto served = std::ranges::count_if(
      open_, [](const Connection& other) { return other.phase != Phase::turned_away; });
  const bool room = served < most_connections;
  if (!room) turn_away(socket);
  return open_.emplace_back(Connection{socket, room ? Phase::idle : Phase::turned_away});
}

void Connections::remove(const Connection& connection) {
  const std::scoped_lock lock{mutex_};
  // If no thread could be started for the client, this is its 503. Any thread would have shut the
  // output down already, and then nothing is sent.
  if (!connection.used) {
    turn_away(connection.socket);
    discard_input(connection.socket);
  }
  open_.remove_if([&](const Connection& other) { return &other == &connection; });
}

bool Connections::enter(Connection& connection, Phase phase) {
  const std::uint64_t bytes =
      phase == Phase::idle ? traffic_of(connection.socket).tcpi_bytes_received : 0;
  const std::scoped_lock lock{mutex_};
  if (connection.phase == Phase::turned_away) return false;
  if (connection.phase != phase) connection = {connection.socket, phase, Clock::now(), bytes};
  connection.used = true;
  return true;
}

std::size_t Connections::end_overdue(bool stopping) {
  const std::scoped_lock lock{mutex_};
  for (Connection& connection : open_) {
    if (is_overdue(connection, stopping)) ::shutdown(connection.socket, SHUT_RDWR);
  }
  return open_.size();
}

bool peer_has_left(int socket) {
  pollfd wanted{socket, POLLRDHUP, 0};
  return ::poll(&wanted, 1, 0) > 0;
}

void drain_before_closing(int socket) {
  ::shutdown(socket, SHUT_WR);
  pollfd wanted{socket, POLLIN, 0};
  for (const auto deadline = Connections::Clock::now() + farewell_time;
       Connections::Clock::now() < deadline;) {
    if (::poll(&wanted, 1, 100) > 0 && !discard_input(socket)) return;
  }
}

}  // namespace omnigraph
