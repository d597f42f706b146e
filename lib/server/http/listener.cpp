#include "lib/server/http/listener.hpp"

#include <fmt/format.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <memory>

#include "lib/text/strings.hpp"
#include "omnigraph/error.hpp"

namespace omnigraph {
namespace {

void set_socket_option(int socket, int level, int name, int value) {
  ::setsockopt(socket, level, name, &value, sizeof value);
}

// Takes the first address of the host that can be listened on. Errors call it `name`.
int listen_on(const std::string& host, const std::string& port, const std::string& name) {
  constexpr const char* hint =
      "check that the address is this machine's, and that the port is free";
  const addrinfo wanted{.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
  addrinfo* found = nullptr;
  if (const int fault = ::getaddrinfo(host.c_str(), port.c_str(), &wanted, &found); fault != 0) {
    throw Error{ErrorKind::internal,
                fmt::format("cannot listen on {}: {}", name, ::gai_strerror(fault)), hint};
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> addresses{found, ::freeaddrinfo};
  for (const addrinfo* address = found; address != nullptr; address = address->ai_next) {
    const int socket = ::socket(address->ai_family, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0);
    if (socket < 0) continue;
    // A restarted server takes its port back at once, and [::] covers IPv4 too.
    set_socket_option(socket, SOL_SOCKET, SO_REUSEADDR, 1);
    if (address->ai_family == AF_INET6) set_socket_option(socket, IPPROTO_IPV6, IPV6_V6ONLY, 0);
    if (::bind(socket, address->ai_addr, address->ai_addrlen) == 0 &&
        ::listen(socket, SOMAXCONN) == 0)
      return socket;
    ::close(socket);
  }
  const bool taken_or_foreign = errno == EADDRINUSE || errno == EADDRNOTAVAIL || errno == EACCES;
  const Error error = io_error("listen on", name);
  throw Error{error.kind, error.what(), taken_or_foreign ? hint : error.hint};
}

std::string port_of(int socket) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXSERV> port{};
  ::getsockname(socket, address, &size);
  ::getnameinfo(address, size, nullptr, 0, port.data(), port.size(), NI_NUMERICSERV);
  return port.data();
}

}  // namespace

Listener::Listener(const std::string& bind) {
  const std::size_t colon = bind.rfind(':');
  const std::string host = bind.substr(0, colon);
  const auto port = parse_count(bind.substr(colon + 1));
  if (colon == std::string::npos || host.empty() || !port || *port > 65'535) {
    throw Error{ErrorKind::usage, fmt::format("invalid address '{}'", bind),
                "write HOST:PORT, such as 127.0.0.1:8080"};
  }
  const bool bracketed = host.starts_with('[') && host.ends_with(']');
  socket_ =
      listen_on(bracketed ? host.substr(1, host.size() - 2) : host, std::to_string(*port), bind);
  url_ = fmt::format("http://{}:{}", host, port_of(socket_));
}

Listener::~Listener() {
  ::close(socket_);
}

}  // namespace omnigraph
