#include "lib/server/request.hpp"

#include <re2/re2.h>

#include <algorithm>

#include "lib/text/strings.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t max_request_line_bytes = std::size_t{16} << 10;
constexpr std::size_t max_head_bytes = std::size_t{32} << 10;

class RequestReader {
 public:
  explicit RequestReader(HttpPeer& peer) : peer_{peer} {}

  HttpRequest read() {
    read_request_line();
    read_fields(request_.headers);
    const auto length = request_.header("content-length");
    const auto coding = request_.header("transfer-encoding");
    if (coding && (length || lowered(*coding) != "chunked")) throw UnreadableRequest{};
    const auto size = parse_count(length.value_or("0"));
    if (!size) throw UnreadableRequest{};
    require_room(*size);

    const bool has_body = coding || *size > 0;
    if (has_body && request_.version_1_1 && has_word("expect", "100-continue"))
      peer_.write("HTTP/1.1 100 Continue\r\n\r\n");
    if (coding)
      read_chunks();
    else
      read_body(*size);
    request_.last = has_body || !request_.version_1_1 || has_word("connection", "close");
    return std::move(request_);
  }

 private:
  void read_request_line() {
    // A target may be a whole URL, as one sends to a proxy.
    static const RE2 shape{
        R"((GET|HEAD|POST|PUT|PATCH|DELETE|OPTIONS) (?:https?://[^/ ]+)?(/[^\x00- \x7F]*) HTTP/1\.([01]))",
        RE2::Latin1};
    std::string line;
    while (line.empty()) line = read_line(max_request_line_bytes, 414);
    int minor = 0;
    if (!RE2::FullMatch(line, shape, &request_.method, &request_.target, &minor))
      throw UnreadableRequest{};
    request_.version_1_1 = minor == 1;
  }

  void read_fields(std::map<std::string, std::string>& fields) {
    static const RE2 shape{R"(([-!#$%&'*+.^_`|~0-9A-Za-z]+):([^\x00\r]*))", RE2::Latin1};
    for (std::string line; !(line = read_line()).empty();) {
      std::string name;
      std::string value;
      if (!RE2::FullMatch(line, shape, &name, &value)) throw UnreadableRequest{};
      const auto [field, first] = fields.try_emplace(lowered(name));
      field->second.append(first ? "" : ", ").append(trimmed(value));
    }
  }

  void read_chunks() {
    static const RE2 shape{R"(([0-9A-Fa-f]{1,15})(?:[ \t]*;.*)?)", RE2::Latin1};
    while (true) {
      std::uint64_t size = 0;
      if (!RE2::FullMatch(read_line(), shape, RE2::Hex(&size))) throw UnreadableRequest{};
      if (size == 0) break;
      require_room(size);
      read_body(size);
      if (!read_line().empty()) throw UnreadableRequest{};
    }
    std::map<std::string, std::string> trailers;
    read_fields(trailers);
  }

  void require_room(std::uint64_t size) const {
    if (size > max_body_bytes - request_.body.size())
      throw UnreadableRequest{413, request_.body.size() + size};
  }

  void read_body(std::size_t size) {
    while (size > 0) {
      const std::string_view bytes = next_bytes().substr(0, size);
      request_.body += bytes;
      peer_.consume(bytes.size());
      size -= bytes.size();
    }
  }

  // All of a request's lines share one allowance.
  std::string read_line(std::size_t most_bytes = max_head_bytes, int status_beyond = 413) {
    std::string line;
    while (!line.ends_with('\n')) {
      const std::string_view bytes = next_bytes();
      const std::size_t count = std::min(bytes.find('\n'), bytes.size() - 1) + 1;
      line_bytes_ += count;
      if (line_bytes_ > most_bytes) throw UnreadableRequest{status_beyond};
      line += bytes.substr(0, count);
      peer_.consume(count);
    }
    if (!line.ends_with("\r\n")) throw UnreadableRequest{};
    line.resize(line.size() - 2);
    return line;
  }

  std::string_view next_bytes() {
    const std::string_view bytes = peer_.peek();
    if (bytes.empty()) throw UnreadableRequest{};
    return bytes;
  }

  [[nodiscard]] bool has_word(const std::string& name, std::string_view word) const {
    return lowered(request_.header(name).value_or("")).find(word) != std::string::npos;
  }

  HttpPeer& peer_;
  HttpRequest request_;
  std::size_t line_bytes_ = 0;
};

}  // namespace

std::optional<std::string> HttpRequest::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? std::nullopt : std::optional{found->second};
}

HttpRequest read_request(HttpPeer& peer) {
  return RequestReader{peer}.read();
}

}  // namespace omnigraph
