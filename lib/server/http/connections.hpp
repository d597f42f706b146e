#pragma once

#include <chrono>
#include <cstdint>
#include <list>
#include <mutex>
#include <string>

namespace omnigraph {

/// The open connections, and the time that each may take. libmicrohttpd's own timeout starts anew
/// with every byte, so it would let a client drip a request for ever. It also takes a slow reader
/// for a stalled one, while the kernel's buffer drains. Safe to call from many threads.
class Connections {
 public:
  using Clock = std::chrono::steady_clock;

  enum class Phase : std::uint8_t { idle, receiving, answering, turned_away };

  struct Connection {
    int socket;
    Phase phase = Phase::idle;
    Clock::time_point since = Clock::now();  ///< When the phase began, or the answer last moved.
    std::uint64_t bytes = 0;                 ///< Received while idle; delivered while answering.
    bool used = false;                       ///< Whether a request has begun on it.
  };

  Connections();

  /// One too many is turned away with a 503 at once.
  [[nodiscard]] Connection& add(int socket);
  /// To be called before the socket is closed.
  void remove(const Connection& connection);
  /// False if the connection was turned away.
  bool enter(Connection& connection, Phase phase);

  /// Sends a 503 and ends the output. Unlike the library, it needs no request and no memory.
  void turn_away(int socket) const;

  /// Shuts down those that are overdue, and the idle ones if the server is `stopping`.
  /// Returns how many are still open.
  std::size_t end_overdue(bool stopping);

 private:
  std::string busy_answer_;
  std::mutex mutex_;
  std::list<Connection> open_;
};

[[nodiscard]] bool peer_has_left(int socket);

/// Ends the output, and reads for a moment whatever the client still sends. Closing with input
/// unread resets the connection, which can destroy the answer on its way.
void drain_before_closing(int socket);

}  // namespace omnigraph
