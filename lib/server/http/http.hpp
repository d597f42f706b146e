#pragma once

#include <functional>

#include "lib/server/http/listener.hpp"
#include "lib/server/http/request.hpp"
#include "lib/server/reply.hpp"

namespace omnigraph {

/// Called from many threads. What it throws is answered as an error.
using HttpHandler = std::function<Reply(const HttpRequest&)>;

/// Speaks HTTP through libmicrohttpd, with a thread for each connection, until
/// `activity::request_stop`. It then lets running requests finish.
void serve_http(const Listener& listener, const HttpHandler& handler);

}  // namespace omnigraph
