#pragma once

#include <array>
#include <chrono>
#include <string>
#include <string_view>

#include "lib/server/request.hpp"
#include "store/base/file.hpp"

namespace omnigraph {

/// One client's socket, which it owns. It bounds the time to send a request and the time that a
/// client may stall an answer, so that no client holds a thread for long.
class Connection final : public HttpPeer {
 public:
  explicit Connection(int socket) : socket_{socket} {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() override;

  /// Waits for the next request to begin. False if the client is idle or gone, or the server stops.
  [[nodiscard]] bool await_request();
  [[nodiscard]] bool peer_has_left() const;

  [[nodiscard]] std::string_view peek() override;
  void consume(std::size_t count) override { unread_.remove_prefix(count); }
  void write(std::string_view bytes) override;

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool ready(short event, Clock::time_point deadline) const;
  bool fill(Clock::time_point deadline);

  int socket_;
  std::array<char, 8192> buffer_{};
  std::string_view unread_;
  bool used_ = false;
  bool idle_ = false;
  Clock::time_point read_deadline_;
};

/// Sends `answer` without reading a request or waiting, and closes the socket.
void turn_away(int socket, std::string_view answer);

}  // namespace omnigraph
