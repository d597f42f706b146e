#pragma once

#include <httplib.h>

#include <array>
#include <chrono>
#include <string>
#include <string_view>

namespace omnigraph {

/// One client's socket, which it owns. It bounds the size of a request, the time to send one, and
/// the time that a client may stall an answer, so that no client holds a thread for long.
class Connection final : public httplib::Stream {
 public:
  explicit Connection(int socket) : socket_{socket} {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() override;

  /// Waits for the next request to begin. False if the client is idle or gone, or the server stops.
  [[nodiscard]] bool await_request();
  [[nodiscard]] bool peer_has_left() const;
  /// Whether the request was cut off for its size.
  [[nodiscard]] bool overflowed() const { return allowance_ == 0; }

  bool reusable = false;

  [[nodiscard]] bool is_readable() const override { return true; }
  [[nodiscard]] bool is_writable() const override { return true; }
  ssize_t read(char* data, std::size_t size) override;
  ssize_t write(const char* data, std::size_t size) override;
  void get_remote_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  void get_local_ip_and_port(std::string& /*ip*/, int& /*port*/) const override {}
  // The library only checks this against the limit of select(), which nothing here uses.
  [[nodiscard]] socket_t socket() const override { return 0; }

 private:
  using Clock = std::chrono::steady_clock;

  [[nodiscard]] bool ready(short event, Clock::time_point deadline) const;
  bool fill(Clock::time_point deadline);

  int socket_;
  std::array<char, 8192> buffer_{};
  std::string_view unread_;
  std::size_t allowance_ = 1;
  Clock::time_point read_deadline_;
};

/// Answers 503 without reading the request or waiting, and closes the socket.
void turn_away(int socket, std::string_view body);

}  // namespace omnigraph
