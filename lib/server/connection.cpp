#include "lib/server/connection.hpp"

#include <poll.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "store/base/activity.hpp"

namespace omnigraph {
namespace {

using namespace std::chrono_literals;

constexpr auto idle_time = 5s;
constexpr auto request_time = 10s;
constexpr auto stall_time = 10s;
constexpr auto farewell_time = 1s;

bool would_block() {
  return errno == EAGAIN || errno == EINTR;
}

}  // namespace

Connection::~Connection() {
  // Closing with input unread resets the connection, which can destroy the answer on its way.
  ::shutdown(socket_, SHUT_WR);
  for (const auto deadline = Clock::now() + farewell_time;
       !idle_ && Clock::now() < deadline && fill(deadline);) {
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
    idle_ = activity::stop_requested() || Clock::now() > deadline;
    if (idle_) return false;
  }
  // A client that keeps asking must not keep a stopping server alive.
  if (std::exchange(used_, true) && activity::stop_requested()) return false;
  read_deadline_ = Clock::now() + request_time;
  return !peek().empty();
}

bool Connection::peer_has_left() const {
  return ready(POLLRDHUP, Clock::now());
}

std::string_view Connection::peek() {
  if (unread_.empty()) fill(read_deadline_);
  return unread_;
}

void Connection::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(socket_, bytes.data(), bytes.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (!would_block() || !ready(POLLOUT, Clock::now() + stall_time)) {
      throw ClosedPipe{};
    }
  }
}

void turn_away(int socket, std::string_view answer) {
  ::send(socket, answer.data(), answer.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
  ::shutdown(socket, SHUT_WR);
  std::array<char, 8192> ignored{};
  ::recv(socket, ignored.data(), ignored.size(), MSG_DONTWAIT);
  ::close(socket);
}

}  // namespace omnigraph
