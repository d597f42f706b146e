#pragma once

#include <functional>
#include <map>
#include <memory>
#include <string>
#include <vector>

#include "omnigraph/error.hpp"
#include "omnigraph/format.hpp"

namespace omnigraph {

struct Reply {
  int status = 200;
  std::map<std::string, std::string> headers;  ///< `Content-Type` is JSON unless it is here.
  std::vector<std::string> body;  ///< In pieces, so that a long one is never moved to grow.
  /// In place of a body: writes it. Throwing breaks the connection off.
  std::function<void(Output&)> stream;
  std::shared_ptr<void> memory;  ///< The body's share of what all unsent replies may hold.
};

/// A reply with all that `write` writes. Throws a busy error if it grows long while other replies
/// that wait for their readers hold much memory.
[[nodiscard]] Reply written_reply(const std::function<void(Output&)>& write);
/// One object, whose members `write` writes.
[[nodiscard]] Reply json_reply(const std::function<void(JsonOut&)>& write);

[[nodiscard]] Reply wrong_method(std::string_view allowed);
/// `url` is relative, so that it holds behind a proxy's path prefix.
[[nodiscard]] Reply redirect_to(const std::string& url);

[[nodiscard]] Error server_busy();
[[nodiscard]] Reply error_reply(const Error& error);
/// What a client is told of the exception being handled. It never shows a path or SQL: the cause of
/// an internal error goes to stderr.
[[nodiscard]] Error error_for_client();

}  // namespace omnigraph
