#pragma once

#include <functional>
#include <string>

#include "lib/server/http/request.hpp"
#include "lib/server/reply.hpp"

namespace omnigraph {

/// Called from many threads. What it throws is answered as an error.
using HttpHandler = std::function<Reply(const HttpRequest&)>;

/// Speaks HTTP through libmicrohttpd, with a thread for each connection, until
/// `activity::request_stop`. It then lets running requests finish.
/// `bind` is `HOST:PORT`, with an IPv6 address in brackets. Port 0 picks a free one.
void serve_http(const std::string& bind,
                const std::function<void(const std::string& url)>& on_listening,
                const HttpHandler& handler);

}  // namespace omnigraph
