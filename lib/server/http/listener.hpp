#pragma once

#include <string>

namespace omnigraph {

/// A listening TCP socket.
class Listener {
 public:
  /// `bind` is `HOST:PORT`, with an IPv6 address in brackets. Port 0 picks a free one.
  explicit Listener(const std::string& bind);
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  ~Listener();

  [[nodiscard]] const std::string& url() const { return url_; }
  [[nodiscard]] int socket() const { return socket_; }

 private:
  int socket_ = -1;
  std::string url_;
};

}  // namespace omnigraph
