#include "lib/http/connection.hpp"

#include <fmt/core.h>
#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "lib/http/routes.hpp"
#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr auto idle_time = 5s;
constexpr auto request_time = 10s;
constexpr auto stall_time = 10s;
constexpr auto farewell_time = 1s;
constexpr std::size_t max_head_bytes = std::size_t{32} << 10;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

}  // namespace

Connection::~Connection() {
  // Closing with input unread resets the connection, which can destroy the answer on its way.
  ::shutdown(socket_, SHUT_WR);
  for (const auto deadline = Clock::now() + farewell_time;
       !reusable && Clock::now() < deadline && fill(deadline);) {
  }
  ::close(socket_);
}

bool Connection::ready(short event, Clock::time_point deadline) const {
  pollfd wanted{socket_, event, 0};
  int count = 0;
  do {
    const auto left = std::chrono::ceil<std::chrono::milliseconds>(deadline - Clock::now());
    count = ::poll(&wanted, 1, static_cast<int>(std::max(left, 0ms).count()));
  } while (count < 0 && errno == EINTR);
  return count > 0;
}

bool Connection::fill(Clock::time_point deadline) {
  ssize_t count = 0;
  do {
    count = ::recv(socket_, buffer_.data(), buffer_.size(), MSG_DONTWAIT);
  } while (count < 0 && would_block() && ready(POLLIN, deadline));
  unread_ = {buffer_.data(), static_cast<std::size_t>(std::max<ssize_t>(count, 0))};
  return count > 0;
}

bool Connection::await_request() {
  const auto deadline = Clock::now() + idle_time;
  while (unread_.empty() && !ready(POLLIN, Clock::now() + 50ms)) {
    if (activity::stop_requested() || Clock::now() > deadline) return false;
  }
  // A client that keeps asking must not keep a stopping server alive.
  if (reusable && activity::stop_requested()) return false;
  reusable = false;
  allowance_ = max_head_bytes + max_body_bytes;
  read_deadline_ = Clock::now() + request_time;
  return !unread_.empty() || fill(read_deadline_);
}

bool Connection::peer_has_left() const {
  return ready(POLLRDHUP, Clock::now());
}

ssize_t Connection::read(char* data, std::size_t size) {
  if (allowance_ == 0 || (unread_.empty() && !fill(read_deadline_))) return -1;
  const std::size_t count = unread_.copy(data, std::min(size, allowance_));
  unread_.remove_prefix(count);
  allowance_ -= count;
  return static_cast<ssize_t>(count);
}

ssize_t Connection::write(const char* data, std::size_t size) {
  for (std::string_view rest{data, size}; !rest.empty();) {
    const ssize_t count = ::send(socket_, rest.data(), rest.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      rest.remove_prefix(static_cast<std::size_t>(count));
    } else if (!would_block() || !ready(POLLOUT, Clock::now() + stall_time)) {
      return -1;
    }
  }
  return static_cast<ssize_t>(size);
}

void turn_away(int socket, std::string_view body) {
  const std::string answer = fmt::format(
      "HTTP/1.1 503 Service Unavailable\r\nRetry-After: 1\r\nConnection: close\r\n"
      "Content-Type: application/json\r\nContent-Length: {}\r\n\r\n{}",
      body.size(), body);
  ::send(socket, answer.data(), answer.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  ::shutdown(socket, SHUT_WR);
  std::array<char, 8192> ignored{};
  ::recv(socket, ignored.data(), ignored.size(), MSG_DONTWAIT);
  ::close(socket);
}

}  // namespace omnigraph
