#include "lib/server/reply.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <map>

#include "lib/client/settings.hpp"
#include "lib/format/documents.hpp"
#include "lib/state/graph.hpp"
#include "lib/text/escapes.hpp"

namespace omnigraph {
namespace {

constexpr std::size_t most_unsent_bytes = std::size_t{128} << 20;
// A reply of this size always finds room.
constexpr std::size_t short_reply_bytes = std::size_t{64} << 10;

std::atomic<std::size_t> unsent_bytes{0};

/// What one reply adds to `unsent_bytes`. Only the others count against it, so that no reply is
/// too long to be sent ever.
class MemoryShare {
 public:
  MemoryShare() = default;
  MemoryShare(const MemoryShare&) = delete;
  MemoryShare& operator=(const MemoryShare&) = delete;
  ~MemoryShare() { unsent_bytes -= own_; }

  void grow(std::size_t bytes) {
    own_ += bytes;
    const std::size_t others = (unsent_bytes += bytes) - own_;
    if (own_ > short_reply_bytes && others > most_unsent_bytes) throw server_busy();
  }

 private:
  std::size_t own_ = 0;
};

std::string_view phrase_of(int status) {
  static const std::map<int, std::string_view> phrases{{200, "OK"},
                                                       {400, "Bad Request"},
                                                       {401, "Unauthorized"},
                                                       {403, "Forbidden"},
                                                       {404, "Not Found"},
                                                       {405, "Method Not Allowed"},
                                                       {409, "Conflict"},
                                                       {410, "Gone"},
                                                       {413, "Payload Too Large"},
                                                       {414, "URI Too Long"},
                                                       {500, "Internal Server Error"},
                                                       {503, "Service Unavailable"}};
  const auto found = phrases.find(status);
  return found == phrases.end() ? "" : found->second;
}

}  // namespace

Reply written_reply(const std::function<void(Output&)>& write) {
  const auto share = std::make_shared<MemoryShare>();
  Reply reply{.memory = share};
  Output out{[&](std::string_view bytes) {
    share->grow(bytes.size());
    reply.body.emplace_back(bytes);
  }};
  write(out);
  out.flush();
  return reply;
}

Reply json_reply(const std::function<void(JsonOut&)>& write) {
  return written_reply([&](Output& out) {
    JsonOut json{out, JsonOut::Layout::compact};
    write(json);
  });
}

Error server_busy() {
  return {ErrorKind::busy, "the server is busy"};
}

Reply error_reply(const Error& error) {
  Reply reply{.status = traits_of(error.kind).status, .body = {""}, .hint = error.hint};
  Output out{reply.body.front()};
  JsonOut json{out, JsonOut::Layout::compact};
  write_error(json, error, false);
  out.flush();
  return reply;
}

Reply error_reply(const UnreadableRequest& fault) {
  if (fault.body_bytes > 0)
    return error_reply(over_limit("request_body_bytes", max_body_bytes, fault.body_bytes));
  Reply reply =
      error_reply({ErrorKind::bad_request,
                   fault.status == 400 ? "the request is malformed" : "the request is too large"});
  reply.status = fault.status;
  return reply;
}

Reply failure() {
  try {
    throw;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy) return error_reply(server_busy());
    if (error.kind == ErrorKind::rejected_position)
      return error_reply({error.kind, error.what(), error.hint, R"({"rejected_position":true})"});
    if (error.kind != ErrorKind::internal) return error_reply(error);
    std::fputs(fmt::format("error: {}\n", printable(error.what())).c_str(), stderr);
  } catch (const std::exception& cause) {
    std::fputs(fmt::format("error: {}\n", printable(cause.what())).c_str(), stderr);
  }
  return error_reply({ErrorKind::internal, "internal error"});
}

std::string head_of(const Reply& reply, const HttpRequest& request) {
  std::string head = fmt::format("HTTP/1.1 {} {}\r\n", reply.status, phrase_of(reply.status));
  const auto add = [&](std::string_view name, const auto& value) {
    head += fmt::format("{}: {}\r\n", name, value);
  };
  add(release_header, release_version());
  if (!reply.hint.empty()) add(hint_header, percent_encoded(excerpt(reply.hint, 1000)));
  if (reply.status == 401) add("WWW-Authenticate", "Bearer");
  if (reply.status == 405) add("Allow", reply.allow);
  if (reply.status == 503) add("Retry-After", 1);
  if (request.last) add("Connection", "close");
  if (reply.stream) {
    add("Content-Type", "application/x-ndjson; charset=utf-8");
    if (request.version_1_1) add("Transfer-Encoding", "chunked");
  } else {
    std::size_t size = 0;
    for (const std::string& piece : reply.body) size += piece.size();
    add("Content-Type", "application/json");
    add("Content-Length", size);
  }
  return head + "\r\n";
}

void send_reply(Connection& connection, const Reply& reply, const HttpRequest& request) {
  connection.write(head_of(reply, request));
  if (request.method == "HEAD") return;
  for (const std::string& piece : reply.body) connection.write(piece);
  if (!reply.stream) return;
  Output out{[&](std::string_view bytes) {
    // An empty chunk would end the body.
    const bool chunk = request.version_1_1 && !bytes.empty();
    if (chunk) connection.write(fmt::format("{:x}\r\n", bytes.size()));
    connection.write(bytes);
    if (chunk) connection.write("\r\n");
  }};
  reply.stream(out);
  if (request.version_1_1) connection.write("0\r\n\r\n");
}

}  // namespace omnigraph
