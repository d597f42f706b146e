#pragma once

#include <microhttpd.h>

#include "lib/server/reply.hpp"

namespace omnigraph {

/// Hands a reply to libmicrohttpd. After the `last` of a connection, that is closed.
MHD_Result queue_reply(MHD_Connection* connection, Reply reply, bool last);

}  // namespace omnigraph
