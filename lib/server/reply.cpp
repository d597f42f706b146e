#include "lib/server/reply.hpp"

#include <fmt/format.h>

#include <atomic>
#include <cstdio>
#include <system_error>

#include "lib/client/headers.hpp"
#include "lib/format/documents.hpp"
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

bool is_shortage(const std::exception& cause) {
  const auto* failed_call = dynamic_cast<const std::system_error*>(&cause);
  return dynamic_cast<const std::bad_alloc*>(&cause) != nullptr ||
         (failed_call != nullptr &&
          failed_call->code() == std::errc::resource_unavailable_try_again);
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
    write(json.begin_object());
    json.end_object();
  });
}

Reply wrong_method(std::string_view allowed) {
  Reply reply = error_reply({ErrorKind::bad_request, fmt::format("this route takes {}", allowed)});
  reply.status = 405;
  reply.headers["Allow"] = allowed;
  return reply;
}

Reply redirect_to(const std::string& url) {
  return {.status = 302, .headers = {{"Location", url}, {"Content-Type", "text/plain"}}};
}

Error server_busy() {
  return {ErrorKind::busy, "the server is busy"};
}

Reply error_reply(const Error& error) {
  Reply reply = json_reply([&](JsonOut& json) { write_error(json, error, false); });
  reply.status = traits_of(error.kind).status;
  if (!error.hint.empty()) reply.headers[hint_header] = percent_encoded(excerpt(error.hint, 1000));
  if (reply.status == 401) reply.headers["WWW-Authenticate"] = "Bearer";
  if (reply.status == 503) reply.headers["Retry-After"] = "1";
  return reply;
}

Error error_for_client() {
  try {
    throw;
  } catch (const Error& error) {
    if (error.kind == ErrorKind::busy) return server_busy();
    if (error.kind == ErrorKind::rejected_position)
      return {
          error.kind, error.what(), error.hint, {.remote_keys = {{"rejected_position", "true"}}}};
    if (error.kind != ErrorKind::internal) return error;
    std::fputs(fmt::format("error: {}\n", printable(error.what())).c_str(), stderr);
  } catch (const std::exception& cause) {
    if (is_shortage(cause)) return server_busy();
    std::fputs(fmt::format("error: {}\n", printable(cause.what())).c_str(), stderr);
  }
  return {ErrorKind::internal, "internal error"};
}

}  // namespace omnigraph
