#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "lib/format/json_out.hpp"
#include "lib/server/connection.hpp"
#include "lib/server/request.hpp"
#include "store/base/error.hpp"

namespace omnigraph {

struct Reply {
  int status = 200;
  std::vector<std::string> body;  ///< In pieces, so that a long one is never moved to grow.
  /// In place of a body: writes and flushes it. Throwing breaks the connection off.
  std::function<void(Output&)> stream;
  std::string hint;              ///< An error's next step. The body has no place for it.
  std::string allow;             ///< The method that a 405 would have taken.
  std::shared_ptr<void> memory;  ///< The body's share of what all unsent replies may hold.
};

/// A reply with all that `write` writes. Throws a busy error if it grows long while other replies
/// that wait for their readers hold much memory.
[[nodiscard]] Reply written_reply(const std::function<void(Output&)>& write);
[[nodiscard]] Reply json_reply(const std::function<void(JsonOut&)>& write);

[[nodiscard]] Error server_busy();
[[nodiscard]] Reply error_reply(const Error& error);
[[nodiscard]] Reply error_reply(const UnreadableRequest& fault);
/// The answer for the exception being handled. It never shows a path or SQL.
[[nodiscard]] Reply failure();

/// The status line and the headers, with the empty line after them.
[[nodiscard]] std::string head_of(const Reply& reply, const HttpRequest& request);
/// Throws if the connection cannot carry another request after this.
void send_reply(Connection& connection, const Reply& reply, const HttpRequest& request);

}  // namespace omnigraph
