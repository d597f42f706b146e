#pragma once

#include "lib/server/settings.hpp"

namespace omnigraph {

/// Serves until `activity::request_stop`, and then lets running requests finish.
/// Throws before it listens if a store, the tokens or the policy cannot be used.
void serve(const ServerSettings& settings);

/// The same for the browser view alone, with the owner's pages.
void serve_viewer(const ViewerSettings& settings);

}  // namespace omnigraph
