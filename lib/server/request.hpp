#pragma once

#include <cstdint>
#include <exception>
#include <map>
#include <optional>
#include <string>
#include <string_view>

namespace omnigraph {

inline constexpr std::size_t max_body_bytes = std::size_t{64} << 10;

/// The other end of a connection.
class HttpPeer {
 public:
  HttpPeer() = default;
  HttpPeer(const HttpPeer&) = delete;
  HttpPeer& operator=(const HttpPeer&) = delete;
  virtual ~HttpPeer() = default;

  /// The next bytes of the request, which stay until they are consumed. Empty if no more come.
  [[nodiscard]] virtual std::string_view peek() = 0;
  virtual void consume(std::size_t count) = 0;
  /// Throws ClosedPipe if the client has left or stalls.
  virtual void write(std::string_view bytes) = 0;
};

struct HttpRequest {
  std::string method;
  std::string target;       ///< The path and the query, as sent.
  bool version_1_1 = true;  ///< Otherwise it is 1.0, which has no chunks.
  /// Values as sent, by names in lower case. Those of a repeated name are joined by commas.
  std::map<std::string, std::string> headers;
  std::string body;
  bool last = false;  ///< The connection closes after the answer.

  [[nodiscard]] std::optional<std::string> header(const std::string& name) const;
};

/// What was sent is no request, or is too large.
struct UnreadableRequest : std::exception {
  explicit UnreadableRequest(int answer = 400, std::uint64_t size = 0)
      : status{answer}, body_bytes{size} {}

  int status;
  std::uint64_t body_bytes;  ///< For a 413, where that is known.
};

/// Reads one request of RFC 9112. Whatever leaves its end in doubt is refused, so that a proxy in
/// front cannot see another end than this does.
///
/// No library does this for us. cpp-httplib's public interface alters header values and puts no
/// bound on a request's head or time, and its protected one changes with every few releases.
[[nodiscard]] HttpRequest read_request(HttpPeer& peer);

}  // namespace omnigraph
