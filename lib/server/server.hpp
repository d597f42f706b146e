#pragma once

#include "lib/server/settings.hpp"

namespace omnigraph {

/// Serves until `activity::request_stop`, and then lets running requests finish.
/// Throws before it listens if a store, the tokens or the policy cannot be used.
void serve(const ServerSettings& settings);

}  // namespace omnigraph
